"""The standard report, with a verdict on the benchmark, its likely wrong labels, and what each model missed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from sparring.analyses.saturation import measure_saturation
from sparring.files import BUNDLED
from sparring.protocols.eval import diagnosis, estimates
from sparring.protocols.eval.cases import DOUBTED
from sparring.protocols.eval.method import Answered
from sparring.protocols.eval.settings import EvalResults, roles
from sparring.report.result import Findings
from sparring.report.sections import Section
from sparring.report.sentences import listed
from sparring.results import standard
from sparring.results.tables import Linked, Row, table
from sparring.text import count_of, shorten

_MOST_SLICES, _MOST_LISTED, _LONGEST_TEXT = 200, 20, 200
_Row = dict[str, Any]  # an answer, as result.json has it


def findings(results: EvalResults) -> Findings:
    config, settings, benchmark = results.config, results.config.settings, results.config.sources.benchmark
    models = [config.names[model] for model in roles(config)[0]]
    found = standard.findings(results, models, _MOST_SLICES)
    answers = diagnosis.in_order(results)
    doubted = list(map(_row, diagnosis.likely_wrong_labels(results, answers)))
    positions, missed, unjudged = set[int](), defaultdict[str, list[_Row]](list), Counter[str]()
    for each in answers:
        positions.add(each.position)
        unjudged[each.score.model] += each.marked.is_unjudged
        if not each.score.value:
            missed[each.score.model].append(_row(each))
    asked = len(positions)

    for model, own in found.data["models"].items():
        own |= {"missed": missed[model], "unjudged": unjudged[model]}
    places = found.data["metrics"]["accuracy"]["ranking"]
    verdict = diagnosis.verdict(places, [found.data["models"][place.name]["accuracy"] for place in places], asked)
    if found.headline and verdict.name != "saturated":  # many repeats of a few items show little
        found.headline = replace(found.headline, attempts=())
    saturation = measure_saturation(results.where("accuracy").items())
    found.data |= {
        "saturation": {"verdict": verdict.name, **msgspec.structs.asdict(saturation)},
        "likely_wrong_labels": doubted,
        "benchmark": {
            "data": settings.data,
            "items": len(benchmark.items),
            "asked": asked,
            "columns": benchmark.columns,
        },
    }
    if conclusion := found.conclusion:
        check = f" Check the gold answer of {listed([row['id'] for row in doubted])}: no model agrees with it."
        advice = (conclusion.advice + check * bool(doubted)).strip()
        found.conclusion = replace(conclusion, found=[*conclusion.found, verdict.sentence], advice=advice)
    found.title = "Benchmark scores"
    found.about = "Models answer a benchmark's questions, and are marked against its own answers, the gold ones."
    found.summary += _remarks(results, unjudged, doubted)
    found.summary.append(_what_was_read(results, asked))
    if settings.by:  # the terminal shows only the slices that were asked for
        found.sections = [replace(each, headline=True) if each.shaded else each for each in found.sections]
        tabled = found.data["metrics"]["accuracy"]["by"]
        for name in sorted({name for each in answers for name in each.marked.item.tags} - tabled.keys()):
            found.warnings.append(f"--by {name}: it has more than {_MOST_SLICES} values, so it gets no table.")
    found.sections.insert(1, _doubted_section(doubted))
    found.sections.append(_missed_section(results, unjudged))
    found.warnings += estimates.cautions(results.config)
    found.anchoring = _what_decided(results)
    return found


def _row(answered: Answered) -> _Row:
    item, attempt, meant = answered.marked
    given = meant or attempt.answer
    return {
        "id": item.name,
        "question": shorten(item.question, _LONGEST_TEXT),
        "gold": shorten(item.answer, _LONGEST_TEXT),
        "answer": given and shorten(given, _LONGEST_TEXT),
        "outcome": attempt.outcome,
    }


def _remarks(results: EvalResults, unjudged: Counter[str], doubted: Sequence[_Row]) -> Iterator[str]:
    if doubted:
        yield (
            f"Likely wrong labels: on {count_of(len(doubted), 'item')}, every model gives the same answer, and it is "
            f"not the gold one ({listed([row['id'] for row in doubted])}). Mend any gold answer that is "
            "wrong and run the same command again: the models are not asked again."
        )
    if unjudged.total():
        whose = listed([f"{model} {unjudged[model]:,}" for model in results.config.models if unjudged[model]])
        yield (
            f"A judge might have credited {count_of(unjudged.total(), 'answer')} in words that did not match the gold "
            f"one ({whose}). Add --judge MODEL to have only those judged."
        )


def _what_was_read(results: EvalResults, asked: int) -> str:
    benchmark = results.config.sources.benchmark
    items = f"{asked:,} of " * (asked < len(benchmark.items)) + count_of(len(benchmark.items), "item")
    columns = [f"{part}: {heading}" for part, heading in benchmark.columns.items() if heading.lower() != part]
    data = "the bundled arithmetic" if results.config.settings.data == BUNDLED else results.config.settings.data
    return f"Scored {items} from {data}" + (f" ({'; '.join(columns)})." if columns else ".")


def _what_decided(results: EvalResults) -> str:
    judged = sum(bool(score.votes) for score in results)
    return f"Judges marked {judged:,} of {count_of(len(results), 'answer')}, and programs any others." * (judged > 0)


def _doubted_section(doubted: Sequence[_Row]) -> Section:
    rows: list[Row] = [
        [row["id"], shorten(row["question"], 80), row["gold"], Linked(row["answer"], {DOUBTED: row["id"]})]
        for row in doubted[:_MOST_LISTED]
    ]
    note = "Every model gave the same answer, and it is not the gold one. Models can also share a mistake."
    note += f" These are the first {_MOST_LISTED}, and result.json has all." * (len(doubted) > _MOST_LISTED)
    return table("Likely wrong labels", note, ["Id", "Question", "Gold", "All models say"], rows, headline=True)


def _missed_section(results: EvalResults, unjudged: Counter[str]) -> Section:
    def ended(own: EvalResults, outcome: str) -> Linked:
        count = sum(not score.value and score.tags.get("outcome", "failed") == outcome for score in own)
        return Linked(count, {**own.evidence, "outcome": outcome} if count else None)

    outcomes = sorted({score.tags["outcome"] for score in results if "outcome" in score.tags})
    rows: list[Row] = [
        [results.config.labels[model], ended(own, "failed"), unjudged[model], *(ended(own, o) for o in outcomes)]
        for model, own in results.where("accuracy").by("model").items()
    ]
    note = "Unjudged: wrong answers in words that no judge has seen. A reply with no answer in a box counts as a miss."
    return table("Misses", note, ["Model", "Wrong", "Of them unjudged", *map(str.capitalize, outcomes)], rows)
