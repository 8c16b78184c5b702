"""The evidence of a practice run: each episode and each lesson for the viewer, and the episodes to train on."""

from collections import defaultdict
from collections.abc import Iterator

from sparring.engine.lookups import Conversations
from sparring.engine.scores import Score
from sparring.protocols.practice.layout import EVALUATE, EXPLORE, SCORE, UNPRACTISED, PracticeResults, setups
from sparring.protocols.practice.progress import Progress
from sparring.protocols.practice.records import Lesson, Play, Turn
from sparring.protocols.practice.replies import write_move
from sparring.report.evidence import Case, Pane
from sparring.results.cases import case_of
from sparring.results.rollouts import Group, Rollout
from sparring.steps.episode import Stop
from sparring.text import count_of, shorten

_ENDINGS: dict[Stop, str] = {
    "over": "the game ended",
    "ended": "it chose to stop",
    "limit": "it ran out of steps",
    "too_long": "it outgrew its context",
    "refused": "its provider kept refusing",
    "crashed": "the game crashed",
}


def cases(results: PracticeResults) -> Iterator[Case]:
    """One whole memory is read at a time."""
    plays, talks = dict(results.found.get(Play, ())), Conversations(results.journal)
    scores = defaultdict(list)
    for score in results.where(SCORE):
        scores[score.model, score.tags["game"], score.tags["pathway"]].append(score)
    for progress in results.records(Progress):
        course = progress.course
        name, game = results.config.names[course.model], course.setup.key
        memories = dict(enumerate((lesson.memory for lesson in progress.lessons), 1))
        for score in [*scores.pop((name, game, UNPRACTISED), ()), *scores[name, game, course.pathway]]:
            yield _episode(results, score, plays[score.scope], memories)
        for number in memories:
            memory = (results.journal.record(Lesson, scope := course.lesson(number)) or Lesson("")).memory
            title = f"{name} on {game}, memory after episode {number} ({course.pathway})"
            facets = {"kind": "lesson", "model": name, "outcome": "answered" if memory else "empty memory"}
            asked = [Pane("What the memory asked", talk.call) for talk in talks.under(*scope)]
            panes = [Pane("What it recalls", text=memory or "Nothing."), *asked]
            yield Case("/".join(scope), title, facets | {"game": game, "pathway": course.pathway}, panes)


def _episode(results: PracticeResults, score: Score, play: Play, memories: dict[int, str]) -> Case:
    number, pathway = int(score.scope[-1]), score.tags["pathway"]
    if "checkpoint" in score.tags:
        after = int(score.tags["checkpoint"])
        when = f"after {count_of(after, 'episode')} ({pathway})" if after else UNPRACTISED
        which = f"held-out seed {number + 1}, {when}"
    else:
        after, which = number - 1, f"practice episode {number} ({pathway})"
    verdict = f"scored {play.score:g} in {count_of(len(play.turns), 'step')}; {_ENDINGS[play.ending]}"
    steps = ["Step  Self Reward  Action", *(_step(*each) for each in enumerate(play.turns, 1))]
    panes = [
        *([Pane("Why the game crashed", text=play.error, form="code")] if play.error else []),
        Pane("Self-scores beside true rewards", text="\n".join(steps), form="code", verdict=verdict),
        *([Pane("The conversation", play.call)] if play.call else []),
        Pane("The memory that it had", text=memories.get(after) or "None."),
    ]
    title = f"{score.model} on {score.tags['game']}, {which}: scored {play.score:g}"
    return case_of(results, score, title, panes, "/".join(score.scope))


def _step(number: int, turn: Turn) -> str:
    hoped, earned = ("-" if value is None else f"{value:g}" for value in (turn.self_score, turn.reward))
    line = f"{number:>4} {hoped:>5} {earned:>6}  {shorten(turn.action or '(no action)', 60)}"
    if turn.self_score is None or turn.reward is None or (turn.self_score > 0) == (turn.reward > 0):
        return line
    return f"{line}  ({'over' if turn.self_score > 0 else 'under'}-confident)"


def rollouts(results: PracticeResults) -> Iterator[Group]:
    """The reward is the game's score, and the best on a seed wins if it is positive. A memory is help, as a hint is."""
    for setup in setups(results.config):
        seeds = defaultdict[int, list[Play]](list)
        for play in results.journal.records(Play, setup.scope):
            seeds[play.seed].append(play)
        for seed, plays in sorted(seeds.items()):
            environment = setup.environment(EXPLORE if any(play.shown for play in plays) else EVALUATE)
            system = results.prompts.render("play", max_turns=environment.max_turns, memory="")
            best = max((play.score for play in plays if play.ending != "crashed"), default=0.0)
            found = [_rollout(play.call, play, best, system) for play in plays if play.call]
            yield Group(setup.key, f"{setup.key}@{environment.version(False)} seed {seed}", found)


def _rollout(call: int, play: Play, best: float, system: str) -> Rollout:
    moves = [write_move(turn.action or "", turn.self_score) for turn in play.turns]
    reward = None if play.ending == "crashed" else play.score
    return Rollout(call, reward, reward == best > 0, system, moves)
