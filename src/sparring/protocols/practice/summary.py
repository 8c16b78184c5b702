"""A practice run's findings and doubts, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sparring.protocols.practice.board import Progress
from sparring.protocols.practice.layout import PracticeJob
from sparring.protocols.practice.scoring import Finals
from sparring.report.sentences import listed
from sparring.report.standings import leader
from sparring.stats.curves import FEWEST_SEEDS
from sparring.text import count_of, shorten

_FEW_MODELS = 4  # more are not spoken of one by one


class Row(NamedTuple):
    """The measures of one model on one game and pathway. `model` is its label, and `name` its name in results."""

    model: str
    game: str
    pathway: str
    measures: Any
    name: str


def rows(group: Mapping[str, Any], labels: Mapping[str, str]) -> list[Row]:
    """`models` or `contrasts`, flattened."""
    return [
        Row(labels[name], game, pathway, measures, name)
        for name, games in group.items()
        for game, pathways in games.items()
        for pathway, measures in pathways.items()
    ]


def summary(data: Mapping[str, Any], finals: Finals, job: PracticeJob) -> Iterator[str]:
    settings, labels = job.settings, job.config.labels
    played = f"{count_of(len(labels), 'player')} on {count_of(len(data['games']), 'game')}"
    yield (
        f"{played}, with {count_of(settings.episodes, 'practice episode')} "
        f"and {count_of(settings.seeds, 'held-out seed')} a checkpoint."
    )
    curves = [row for row in rows(data["models"], labels) if len(row.measures["curve"]) > 1]
    if not curves:
        yield "No curve has two checkpoints, so nothing can be said of learning."
        return
    if len(finals.places) > 1 and (best := finals.scores[finals.places[0].name]):
        yield leader(f"Highest score after practice, {finals.scale}", finals.places, best, labels)
    if settings.seeds < FEWEST_SEEDS:
        yield f"No verdict can rest on {count_of(settings.seeds, 'seed')}. Raise practice.seeds: 12 can give one."
        return
    yield from _by_model(curves) if len(labels) <= _FEW_MODELS else _by_verdict(curves)
    if moved := [row for row in curves if row.pathway == "none" and row.measures["corrected_verdict"] != "cannot tell"]:
        yield f"A curve moved with no practice: {_listed(moved)}. That is noise, or the model behind the name changed."
    contrasts = rows(data["contrasts"], labels)
    if misled := [
        row for row in contrasts if row.pathway == "oracle - history" and row.measures.corrected_verdict == "ahead"
    ]:
        yield f"True rewards did better than self-scores, which points to a failure to judge: {_listed(misled)}."
    if any(
        row.measures.corrected_verdict != "cannot tell" and not row.pathway.endswith(" - none") for row in contrasts
    ):
        yield "Each pathway explored once, so a gap between two memories may be luck. Confirm it with another `seed`."
    if len(curves) > 1:
        yield f"These verdicts allow for there being {len(curves):,} curves."
    if alone := [row for row in curves if row.measures["verdict"] != row.measures["corrected_verdict"]]:
        yield (
            f"Clear of 0 only when taken alone, as noise makes up to 1 curve in 20: {_listed(alone)}. "
            "Raise practice.seeds to settle that."
        )


def _by_model(curves: Sequence[Row]) -> Iterator[str]:
    for label in dict.fromkeys(row.model for row in curves):
        yield f"{label}: {_verdicts([row for row in curves if row.model == label])}."


def _by_verdict(curves: Sequence[Row]) -> Iterator[str]:
    for verdict in ("improved", "worsened"):
        if found := [row for row in curves if row.measures["corrected_verdict"] == verdict]:
            models = listed(list(dict.fromkeys(row.model for row in found)))
            yield f"{len(found):,} of {count_of(len(curves), 'curve')} {verdict}, for {models}."
    if unclear := sum(row.measures["corrected_verdict"] == "cannot tell" for row in curves):
        yield f"On {unclear:,} of {count_of(len(curves), 'curve')}, the data cannot tell whether practice helped."


def _verdicts(own: Sequence[Row]) -> str:
    said = []
    for verdict in ("improved", "worsened"):
        by_game: dict[str, list[str]] = {}
        for row in own:
            if row.measures["corrected_verdict"] == verdict:
                by_game.setdefault(row.game, []).append(row.pathway)
        if by_game:
            said.append(f"{verdict} on {', '.join(f'{game} ({listed(each)})' for game, each in by_game.items())}")
    if unclear := sum(row.measures["corrected_verdict"] == "cannot tell" for row in own):
        said.append(f"cannot tell on {unclear} of {count_of(len(own), 'curve')}")
    return "; ".join(said)


def warnings(data: Mapping[str, Any], board: Sequence[Progress], job: PracticeJob) -> Iterator[str]:
    """Each doubt once, with the courses that it concerns."""
    doubted: dict[str, list[Row]] = {}
    for progress in board:
        course = progress.course
        name, game = job.config.names[course.model], course.arena.game.name
        row = Row(name, game, course.pathway, data["models"][name][game][course.pathway], name)
        for doubt in _doubts(progress, row.measures, course.model in job.config.programs):
            doubted.setdefault(doubt, []).append(row)
    yield from (f"{doubt}: {_listed(concerned)}." for doubt, concerned in doubted.items())
    crashes = {each.course.arena.game.name: play for each in board for play in each.plays if play.error}
    for game, play in crashes.items():
        yield f"{game} crashed on the seed {play.seed}: {shorten(play.error, 300)}"


def _doubts(progress: Progress, measures: Mapping[str, Any], is_program: bool) -> Iterator[str]:
    course, curve, self_scores = progress.course, progress.curve, measures["self_scores"]
    turns = [turn for play in progress.plays for turn in play.turns]
    if progress.played < progress.planned:
        yield "Episodes are missing, so these curves stop before the first checkpoint that lacks one"
    if len(progress.sound) < len(progress.by_seed):
        yield "Seeds on which the game crashed are left out of these curves"
    if progress.checkpoints and progress.scale.keys() < course.arena.references.keys():
        yield "The game's reference player failed on a held-out seed, so these have no scale"
    if curve and curve.scores.size > 1 and curve.scores.min() == curve.scores.max():
        yield "Every evaluation episode scored the same, so these curves cannot show learning"
    if "too_long" in measures["endings"]:
        yield (
            "Some episodes outgrew the model's context and ended there, which can pass for getting worse. "
            "A lower practice.history_tokens or max_steps, with another --out, avoids that"
        )
    if 10 * sum(turn.action is None for turn in turns) > len(turns):
        yield "Over a tenth of the turns were lost to replies with no action"
    if not is_program and self_scores["scored"] < 0.9 * self_scores["steps"]:
        yield "Over a tenth of the steps had no self-score, and are left out of agreement"
    if progress.blank_lessons and course.pathway in ("history", "oracle"):
        yield "One episode was longer than practice.history_tokens, which left the memory empty"
    elif progress.blank_lessons:
        yield "The memory was empty after some episodes"
    if progress.adapters and not any(adapter.steps for adapter in progress.adapters.values()):
        yield "No step had a self-score above practice.training.threshold, so nothing was trained"
    if course.plugin and progress.versions - {course.plugin.version}:
        yield "Sparring 0.1.0 went on after the memory's code was edited, so these curves mix two memories"


def _listed(found: Sequence[Row]) -> str:
    return listed([f"{row.model} on {row.game} ({row.pathway})" for row in found])
