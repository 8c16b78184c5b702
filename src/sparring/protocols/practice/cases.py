"""The evidence of a practice run: each episode, and each lesson that a memory drew."""

from collections.abc import Iterator, Mapping

from sparring.engine.journal import Journal, Scope
from sparring.engine.lookups import Conversations
from sparring.protocols.practice.layout import Course, PracticeJob, courses
from sparring.protocols.practice.records import Ending, Lesson, Play, Turn
from sparring.report.evidence import Case, Pane, Where
from sparring.text import count_of, shorten

EXPLORATION, EVALUATION = "exploration", "evaluation"
_UNPRACTISED = "before practice"  # the pathway of the episodes that all pathways share
_MEMORY_SHOWN = 4000  # the whole of it is in the conversation, and in its lesson
_ENDINGS: dict[Ending, str] = {
    "over": "the game ended",
    "ended": "it chose to stop",
    "limit": "it ran out of steps",
    "too_long": "it outgrew its context",
    "refused": "its provider kept refusing",
    "crashed": "the game crashed",
}


def episodes(model: str, game: str, pathway: str, phase: str) -> Where:
    return {"kind": "episode", "model": model, "game": game, "pathway": pathway, "phase": phase}


def checkpoint(model: str, game: str, pathway: str, after: int) -> Where:
    """The held-out episodes after so much practice."""
    return {**episodes(model, game, pathway if after else _UNPRACTISED, EVALUATION), "checkpoint": str(after)}


def cases(journal: Journal, job: PracticeJob) -> Iterator[Case]:
    talks = Conversations(journal)
    return iter(_of_courses(journal, talks, job))


def _of_courses(journal: Journal, talks: Conversations, job: PracticeJob) -> Iterator[Case]:
    started: set[Scope] = set()
    for course in courses(job):
        name = job.config.names[course.model]
        lessons = {n: lesson for n in course.explorations if (lesson := journal.record(Lesson, course.lesson(n)))}
        memories = {number: shorten(lesson.memory, _MEMORY_SHOWN) for number, lesson in lessons.items()}
        for after in job.settings.checkpoints:
            if (first := course.checkpoint(after)[0]) not in started:
                started.add(first)
                yield from _evaluations(journal, course, name, after, memories.get(after, ""))
        yield from _explorations(journal, course, name, memories)
        yield from (_lesson(talks, course, name, number, lesson) for number, lesson in lessons.items())


def _evaluations(journal: Journal, course: Course, name: str, after: int, memory: str) -> Iterator[Case]:
    game = course.arena.game.name
    when = f"after {count_of(after, 'episode')} ({course.pathway})" if after else _UNPRACTISED
    for scope in course.checkpoint(after):
        for index in range(course.arena.settings.seeds):
            if play := journal.record(Play, place := (*scope, str(index))):
                title = f"{name} on {game}, held-out seed {index + 1}, {when}"
                yield _episode(place, title, checkpoint(name, game, course.pathway, after), play, memory)


def _explorations(journal: Journal, course: Course, name: str, memories: Mapping[int, str]) -> Iterator[Case]:
    game = course.arena.game.name
    for number in course.explorations:
        if play := journal.record(Play, scope := course.exploration(number)):
            title = f"{name} on {game}, practice episode {number} ({course.pathway})"
            where = episodes(name, game, course.pathway, EXPLORATION)
            yield _episode(scope, title, where, play, memories.get(number - 1, ""))


def _episode(scope: Scope, title: str, where: Where, play: Play, memory: str) -> Case:
    broken = {"crashed": "crashed", "too_long": "too long"}.get(play.ending)
    verdict = f"scored {play.score:g} in {count_of(len(play.turns), 'step')}; {_ENDINGS[play.ending]}"
    panes = [
        *([Pane("Why the game crashed", text=play.error, form="code")] if play.error else []),
        Pane("Self-scores beside true rewards", text=_steps(play), form="code", verdict=verdict),
        *([Pane("The conversation", play.call)] if play.call else []),
        Pane("The memory that it had", text=memory or "None."),
    ]
    outcome = broken or ("rewarded" if play.score > 0 else "unrewarded")
    return Case("/".join(scope), f"{title}: scored {play.score:g}", {**where, "outcome": outcome}, panes)


def _steps(play: Play) -> str:
    def line(number: int, turn: Turn) -> str:
        hoped, earned = ("-" if value is None else f"{value:g}" for value in (turn.self_score, turn.reward))
        return f"{number:>4} {hoped:>5} {earned:>6}  {shorten(turn.action or '(no action)', 60)}{_misjudged(turn)}"

    return "\n".join(["Step  Self Reward  Action", *(line(*each) for each in enumerate(play.turns, 1))])


def _misjudged(turn: Turn) -> str:
    if turn.self_score is None or turn.reward is None or (turn.self_score > 0) == (turn.reward > 0):
        return ""
    return "  (over-confident)" if turn.self_score > 0 else "  (under-confident)"


def _lesson(talks: Conversations, course: Course, name: str, number: int, lesson: Lesson) -> Case:
    game, scope = course.arena.game.name, course.lesson(number)
    outcome = "answered" if lesson.memory else "empty memory"
    return Case(
        "/".join(scope),
        f"{name} on {game}, memory after episode {number} ({course.pathway})",
        {"kind": "lesson", "model": name, "outcome": outcome, "game": game, "pathway": course.pathway},
        [
            Pane("What it recalls", text=lesson.memory or "Nothing."),
            *(Pane("What the memory asked", talk.call) for talk in talks.under(*scope)),
        ],
    )
