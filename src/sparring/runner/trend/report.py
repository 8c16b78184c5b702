"""A trend in words, tables and charts, and as checks for CI."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from sparring.report.ci import Check
from sparring.report.conclusion import Conclusion
from sparring.report.gallery import keep_figures
from sparring.report.page import Report, render_page
from sparring.report.result import Result
from sparring.report.sections import Amount, Cell, Curves, Section
from sparring.report.sentences import listed
from sparring.run_files import RunFiles
from sparring.runner.trend.series import Runs
from sparring.runner.trend.verdicts import Course, Trend
from sparring.stats.intervals import Estimate
from sparring.text import count_of

_ABOUT = "The same test was run again and again. This looks for a model whose score has dropped."


def result_of(trend: Trend, runs: Runs, folder: Path) -> Result:
    summary = [sentence(trend, model) for model in trend.models]
    if programs := [model for model in trend.models if model in runs.latest.programs]:
        summary.append(f"{listed(programs)}: built-in programs, not language models.")
    if not trend.complete:
        summary.insert(0, f"INCOMPLETE. {trend.runs[-1]} has not finished. Resume it, and look again.")
    summary = _conclusion(trend, summary).sentences()
    data = msgspec.structs.asdict(trend) | {"anchor": runs.latest.decided_by, "summary": summary}
    return Result(folder, title(trend), data, [*headlines(trend), *_courses(trend)], _ABOUT)


def _conclusion(trend: Trend, found: list[str]) -> Conclusion:
    certainty = "a change counts only if it is beyond chance, on items that the runs share."
    if trend.verdict == "regressed":
        advice = f"Find what changed around {trend.since}, and read those items in the report of {trend.runs[-1]}."
        return Conclusion(found, "the drop is beyond chance. The run at which it began is only an estimate.", advice)
    return Conclusion(found, certainty, "Keep adding runs. To catch a smaller drop, give each run more items.")


def save(result: Result) -> None:
    files = RunFiles(result.folder)
    result.folder.mkdir(parents=True, exist_ok=True)
    files.replace("result.json", result.to_json())
    files.replace("report.html", render_page(Report(result)))
    keep_figures(result._sections, result.folder, with_pdf=False)
    result["warnings"].extend(files.warnings)


def title(trend: Trend) -> str:
    since = f" since {trend.since}" if trend.since else ""
    return f"{trend.verdict.capitalize()}{since}: {trend.metric} over {count_of(len(trend.runs), 'run')}"


def sentence(trend: Trend, model: str) -> str:
    """A model's verdict, and the reason for it."""
    course, shown = trend.models[model], trend.shown
    if course.before is None or course.after is None:
        return f"{model}: held. It has no earlier run to be compared with, so no drop could be seen."
    verb = ("slid" if course.kind == "slide" else "fell") if course.after < course.before else "rose"
    moved = f"Its {trend.metric} {verb} from {shown(course.before)} to {shown(course.after)}"
    if (latest := course.scores.get(trend.runs[-1])) and shown(latest.value) != shown(course.after):
        moved += f" (fitted to all the runs; the latest scored {shown(latest.value)})"
    if course.verdict == "regressed":
        reason = f"{moved}, most likely beginning at {course.since}. Most changed items: {listed(list(course.broken))}."
    elif course.verdict == "improved":
        reason = f"{moved}."
    elif course.kind:
        reason = f"{moved}, which is beyond noise but within --max-drop."
    else:
        reason = _sight(trend, course)
    past = "".join(f" It had a {each.kind} from {each.since} until {each.until}." for each in course.excursions)
    return f"{model}: {course.verdict}. {reason}{past}"


def _sight(trend: Trend, course: Course) -> str:
    """The smallest drops that could have been seen."""
    points = " points" * trend.is_rate
    sizes = {
        f"a drop of {trend.shown(course.detectable_drop)}{points} in the latest": course.detectable_drop,
        f"a slide of {trend.shown(course.detectable_slide)} over them all": course.detectable_slide,
    }
    if seen := [phrase for phrase, size in sizes.items() if size < trend.whole_scale]:
        return f"No drop was found. The test is sensitive enough to catch {', or '.join(seen)}."
    return "But these items are too few, or score too low, to have shown any drop."


def _cell(trend: Trend, value: float | Estimate | None) -> Cell:
    return value if trend.is_rate else Amount(value, 3)


def headlines(trend: Trend) -> Iterator[Section]:
    def row(model: str, course: Course) -> list[Cell]:
        figures = [course.before, course.after, course.change, course.detectable_drop]
        return [model, course.shared, *(_cell(trend, each) for each in figures), course.verdict, course.since or "-"]

    yield Section(
        f"Change in {trend.metric} from {trend.baseline} to {trend.runs[-1]}",
        "On shared items. Before and Now are fitted to all the runs; where nothing has moved, Now is the latest. "
        "Sensitivity: how far the score must fall within one run to be caught four times in five.",
        ["Model", "Items", "Before", "Now", "Change", "Sensitivity", "Verdict", "Since"],
        [row(*each) for each in trend.models.items()],
        [_chart(trend, model) for model in trend.models],
        headline=True,
    )


def _chart(trend: Trend, model: str) -> Curves:
    course, places = trend.models[model], {run: place for place, run in enumerate(trend.runs, 1)}
    return Curves(
        f"{model}: {trend.metric}",
        f"Run, from {trend.baseline} to {trend.runs[-1]}",
        [(model, [(places[run], score) for run, score in course.scores.items() if score])],
        shares=trend.is_rate,
        marks=[] if course.before is None else [("Its level before", course.before)],
        span=[score for each in trend.models.values() for score in each.scores.values() if score],
        events=(f"The drop began: {course.since}", [places[course.since]] if course.since else []),
    )


def _courses(trend: Trend) -> Iterator[Section]:
    yield Section(
        "The items that changed most",
        "Each item's mean score before the drop, and now. Where a model answers by chance, some are here by chance.",
        ["Model", "Item", "Before", "Now", f"Its case in the report of {trend.runs[-1]}"],
        [
            [model, item, _cell(trend, before), _cell(trend, after), course.cases.get(item, "-")]
            for model, course in trend.models.items()
            for item, (before, after) in course.broken.items()
        ],
    )
    yield Section(
        "Each run",
        "On all of its own items. The interval says what other such items would give; a paired change is known better.",
        ["Run", *trend.models],
        [[run, *(_cell(trend, course.scores.get(run)) for course in trend.models.values())] for run in trend.runs],
    )


def checks(trend: Trend) -> list[Check]:
    found = [
        Check(model, "failure" if course.verdict == "regressed" else None, sentence(trend, model), list(course.broken))
        for model, course in trend.models.items()
    ]
    found += [Check(model, "skipped", f"Not compared: {why}.") for model, why in trend.not_compared.items()]
    return found + [Check("complete", "error", f"{trend.runs[-1]} is incomplete.")] * (not trend.complete)
