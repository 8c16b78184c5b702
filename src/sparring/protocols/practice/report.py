"""A practice run's findings: its result, and its verdicts and doubts in plain sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sparring.engine.scores import Score
from sparring.protocols.practice import tables
from sparring.protocols.practice.layout import AFTER_PRACTICE, SCORE, PracticeResults
from sparring.protocols.practice.measures import Row, contrast_rows, course_rows, reference_scores
from sparring.report.conclusion import USE_MODELS, Conclusion
from sparring.report.result import Findings, Headline
from sparring.report.sentences import listed
from sparring.results.commands import run_again
from sparring.stats.curves import FEWEST_SEEDS
from sparring.text import count_of, shorten

_FEW_MODELS = 4  # more are not spoken of one by one
_FINAL_SCORE = (
    "The score is that of the last checkpoint, as a share of the reference player's on the same seed. A game with no "
    "such player has its scores squeezed between 0 and 100."
)


def findings(results: PracticeResults) -> Findings:
    """Models are ranked on the seeds on which all of them have ended their practice."""
    config, rows, final = results.config, course_rows(results), results.where(AFTER_PRACTICE).shared()
    contrasts = contrast_rows(rows, config.settings.eps)
    games = {row.game: reference_scores(row.progress) for row in rows}

    def nested(found: Sequence[Row]) -> dict[str, Any]:
        data: dict[str, Any] = {name: {game: {} for game in games} for name in config.models}
        for row in found:
            data[row.name][row.game][row.pathway] = row.measures
        return data

    scores = {name: own.estimate() for name, own in final.by("model").items()}
    last = results.where(SCORE, checkpoint=config.settings.episodes).without(outcome="crashed")
    if any(row.pathway != "none" for row in rows):
        last = last.without(pathway="none")
    return Findings(
        "Practice",
        {"models": nested(rows), "contrasts": nested(contrasts), "games": games},
        list(_summary(final, rows, contrasts)),
        tables.sections(rows, contrasts, games),
        list(_warnings(rows, config.programs)),
        faulty=all(row.progress.by_seed and not row.progress.sound for row in rows),
        headline=Headline(
            "Score after practice (%)", scores, evidence=last.evidence, meaning=_FINAL_SCORE, attempts=_last_plays(rows)
        ),
        conclusion=_conclusion(final, rows),
        about="Models practise games, and are then tested on rounds that they have not seen.",
    )


def _last_plays(rows: Sequence[Row]) -> list[Score]:
    """The plays behind the headline. Only a game with a reference player has a pass: to match that player."""
    if not all("reference" in row.progress.references for row in rows):
        return []
    return [
        Score(AFTER_PRACTICE, row.name, share, unit, row.pathway, call=row.progress.by_seed[seed][-1].call)
        for row in [row for row in rows if row.pathway != "none"] or rows
        for seed, (unit, share) in zip(row.progress.sound, row.progress.final_shares.items(), strict=True)
    ]


def _conclusion(final: PracticeResults, rows: Sequence[Row]) -> Conclusion | None:
    """Whether practice helped, and then who ended highest."""
    curves, seeds = [row for row in rows if len(row.measures["curve"]) > 1], final.config.settings.seeds
    if not curves:
        return None
    helped = [row for row in _judged(curves, "improved") if row.pathway != "none"]
    tried = f"even allowing for the {count_of(len(curves), 'curve')} tested"
    if helped:
        found = [f"Practice clearly helped: {listed([*map(_gain, helped)])}."]
        certainty = f"{'each' if helped[1:] else 'the'} gain from practice is more than chance would give, {tried}."
        name, pathway = helped[0].name, helped[0].pathway
        advice = f"Let {name} practise before such work, by the '{pathway}' pathway."
        advice = USE_MODELS if name in final.config.program_names else advice
        advice += " The report's learning curves show how many episodes a gain takes."
    else:
        found, certainty = ["Practice did not clearly help any model."], "a small gain could be hidden by chance."
        advice = f"To detect a smaller gain, add held-out seeds: {run_again(final, seeds=max(12, 2 * seeds))}."
    by_reference = all("reference" in row.progress.references for row in rows)
    scale = "as a share of the reference player's" if by_reference else "on a scale from 0 to 100"
    standing = final.standing(f"score after practice, {scale}", final.ranking())
    if standing and standing.places[1:]:
        found.append(standing.sentence())
    return Conclusion(found, certainty, advice)


def _gain(row: Row) -> str:
    start, *_, end = row.measures["curve"]
    return f"{row.label} on {row.game} went from {start:z.1f} to {end:z.1f} by the '{row.pathway}' pathway"


def _summary(final: PracticeResults, rows: Sequence[Row], contrasts: Sequence[Row]) -> Iterator[str]:
    settings, labels = final.config.settings, final.config.labels
    played = f"{count_of(len(labels), 'player')} on {count_of(len(final.config.sources.games), 'game')}"
    yield (
        f"{played}, with {count_of(settings.episodes, 'practice episode')} "
        f"and {count_of(settings.seeds, 'held-out seed')} a checkpoint."
    )
    curves = [row for row in rows if len(row.measures["curve"]) > 1]
    if not curves:
        yield "No curve has two checkpoints, so nothing can be said of learning."
        return
    if settings.seeds < FEWEST_SEEDS:
        yield f"No verdict can rest on {count_of(settings.seeds, 'seed')}. Raise practice.seeds: 12 can give one."
        return
    yield from _by_model(curves) if len(labels) <= _FEW_MODELS else _by_verdict(curves)
    if moved := [row for row in _judged(curves, "improved", "worsened") if row.pathway == "none"]:
        yield f"A curve moved with no practice: {_listed(moved)}. That is noise, or the model behind the name changed."
    if misled := [row for row in _judged(contrasts, "ahead") if row.pathway == "oracle - history"]:
        yield f"True rewards did better than self-scores, which points to a failure to judge: {_listed(misled)}."
    if any(not row.pathway.endswith(" - none") for row in _judged(contrasts, "ahead", "behind")):
        yield "Each pathway explored once, so a gap between two memories may be luck. Confirm it with another `seed`."
    if alone := [row for row in curves if row.measures["verdict"] != row.measures["corrected_verdict"]]:
        yield (
            f"Clear of 0 only when taken alone, as noise makes up to 1 curve in 20: {_listed(alone)}. "
            "Raise practice.seeds to settle that."
        )


def _by_model(curves: Sequence[Row]) -> Iterator[str]:
    for label in dict.fromkeys(row.label for row in curves):
        yield f"{label}: {_verdicts([row for row in curves if row.label == label])}."


def _by_verdict(curves: Sequence[Row]) -> Iterator[str]:
    for verdict in ("improved", "worsened"):
        if found := _judged(curves, verdict):
            models = listed(list(dict.fromkeys(row.label for row in found)))
            yield f"{len(found):,} of {count_of(len(curves), 'curve')} {verdict}, for {models}."
    if unclear := len(_judged(curves, "cannot tell")):
        yield f"On {unclear:,} of {count_of(len(curves), 'curve')}, the data cannot tell whether practice helped."


def _verdicts(own: Sequence[Row]) -> str:
    said = []
    for verdict in ("improved", "worsened"):
        by_game = defaultdict(list)
        for row in _judged(own, verdict):
            by_game[row.game].append(row.pathway)
        if by_game:
            said.append(
                f"{verdict} on {', '.join(f'{game} (pathway {listed(each)})' for game, each in by_game.items())}"
            )
    if unclear := len(_judged(own, "cannot tell")):
        said.append(f"cannot tell on {unclear} of {count_of(len(own), 'curve')}")
    return "; ".join(said)


def _judged(rows: Sequence[Row], *verdicts: str) -> list[Row]:
    return [row for row in rows if row.measures["corrected_verdict"] in verdicts]


def _warnings(rows: Sequence[Row], programs: Sequence[str]) -> Iterator[str]:
    """Each doubt once, with the courses that it concerns."""
    doubted = defaultdict(list)
    for row in rows:
        for doubt in _doubts(row, row.progress.course.model in programs):
            doubted[doubt].append(row._replace(label=row.name))
    yield from (f"{doubt}: {_listed(concerned)}." for doubt, concerned in doubted.items())
    crashes = {row.game: play for row in rows for play in row.progress.plays if play.error}
    for game, play in crashes.items():
        yield f"{game} crashed on the seed {play.seed}: {shorten(play.error, 300)}"


def _doubts(row: Row, is_program: bool) -> Iterator[str]:
    progress, measures = row.progress, row.measures
    course, curve, self_scores = progress.course, progress.curve, measures["self_scores"]
    turns = [turn for play in progress.plays for turn in play.turns]
    if measures["coverage"]["played"] < measures["coverage"]["planned"]:
        yield "Episodes are missing, so these curves stop before the first checkpoint that lacks one"
    if len(progress.sound) < len(progress.by_seed):
        yield "Seeds on which the game crashed are left out of these curves"
    if progress.places and progress.references.keys() < course.setup.game.reference_players.keys():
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
    if not all(lesson.memory for lesson in progress.lessons):
        too_long = "One episode was longer than practice.history_tokens, which left the memory empty"
        yield too_long if course.pathway in ("history", "oracle") else "The memory was empty after some episodes"
    if progress.adapters and not any(adapter.steps for adapter in progress.adapters.values()):
        yield "No step had a self-score above practice.training.threshold, so nothing was trained"
    if course.plugin and any(lesson.version != course.plugin.version for lesson in progress.lessons):
        yield "Sparring 0.1.0 went on after the memory's code was edited, so these curves mix two memories"


def _listed(found: Sequence[Row]) -> str:
    return listed([f"{row.label} on {row.game} ({row.pathway})" for row in found])
