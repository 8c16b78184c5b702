"""`sparring verify` for practice: every recorded episode goes through its stored game again."""

from collections.abc import Iterator

from sparring.engine.journal import Journal, Scope
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from sparring.protocols.practice.adapters import chosen_turns, is_intact
from sparring.protocols.practice.layout import Course, PracticeJob, arenas, courses
from sparring.protocols.practice.records import Adapter, Benchmark, Play
from sparring.protocols.practice.references import SCOPE, play_reference
from sparring.protocols.practice.replies import read_move
from sparring.sandbox import Sandbox


async def replay_all(journal: Journal, job: PracticeJob, box: Sandbox) -> tuple[int, list[str]]:
    found: list[tuple[Scope, str | None]] = []
    episodes = {scope: (course, game) for course in courses(job) for scope, game in _episodes(course)}
    for scope, (course, game) in episodes.items():
        if play := journal.record(Play, scope):
            spec = job.config.models[job.config.names[course.model]]
            found.append((scope, await _fault(journal, box, game, play, spec)))
    for course in courses(job):
        found += _adapter_faults(journal, course)
    for arena in arenas(job):
        for name, source in arena.references.items():
            for seed in arena.held_out:
                if stored := journal.record(Benchmark, (*arena.home, SCOPE), arena.benchmark_key(source, seed)):
                    same = await play_reference(box, arena.strict, source, seed) == stored
                    found.append(((*arena.home, name, str(seed)), None if same else "the player now scores otherwise"))
    return len(found), [f"{'/'.join(scope)}: {fault}." for scope, fault in found if fault]


def _adapter_faults(journal: Journal, course: Course) -> Iterator[tuple[Scope, str | None]]:
    """Nothing is trained again: the weights need not come out the same on another machine."""
    threshold = course.arena.settings.training.threshold
    for after, numbers in course.blocks.items():
        if adapter := journal.record(Adapter, scope := course.training(after)):
            block = (journal.record(Play, course.exploration(number)) for number in numbers)
            if adapter.steps != sum(len(chosen_turns(play, threshold)) for play in block if play):
                yield scope, "it was not trained on the steps that its block scored highly"
            elif adapter.steps and not is_intact(journal.folder, adapter):
                yield scope, f"{adapter.path} is missing or has changed"
            else:
                yield scope, None


def _episodes(course: Course) -> Iterator[tuple[Scope, Environment]]:
    arena = course.arena
    yield from ((course.exploration(number), arena.lenient) for number in course.explorations)
    for after in arena.settings.checkpoints:
        for scope in course.checkpoint(after):
            yield from (((*scope, str(index)), arena.strict) for index in range(arena.settings.seeds))


async def _fault(journal: Journal, box: Sandbox, game: Environment, play: Play, spec: ModelSpec) -> str | None:
    stepped = [turn for turn in play.turns if turn.reward is not None]
    trace = await replay(box, game, Script(play.seed, [turn.action or "" for turn in stepped]))
    if trace.error and play.ending != "crashed":
        return f"the game failed in the replay: {trace.error}"
    if [step.reward for step in trace.steps] != [turn.reward for turn in stepped]:
        return "the replay gives other rewards than were recorded"
    messages = journal.transcript(play.call)
    moves = [read_move(answer_text(message, spec)) for message in messages if message.role == "assistant"]
    if len(moves) != len(play.turns) or any(
        turn.action is not None and turn[:2] != move for turn, move in zip(play.turns, moves, strict=True)
    ):
        return "the recorded actions and self-scores are not those of the stored replies"
    shown = [message.content for message in messages if message.role == "user"]
    # After an unusable reply, the agent was shown our notice and no observation.
    before = ["", *(turn.action for turn in play.turns)]
    observed = [text for text, action in zip(shown, before, strict=False) if action is not None]
    if observed != trace.observations[: len(observed)]:
        return "the replay gives other observations than the agent was shown"
    return None
