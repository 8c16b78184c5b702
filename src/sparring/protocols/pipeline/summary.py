"""A pipeline's findings and doubts, in plain sentences."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.pipeline.marking import MARKER_FAILURE
from sparring.protocols.pipeline.modules import SKIPPED
from sparring.protocols.pipeline.records import PipelineJob
from sparring.protocols.pipeline.scoring import Field, Finished
from sparring.protocols.pipeline.settings import Mode
from sparring.report.sections import percent
from sparring.report.sentences import listed
from sparring.report.standings import leader
from sparring.text import count_of

MODE_NAMES = {"cascade": "cascade", "swap": "swap-in"}


def summary(data: Mapping[str, Any], job: PipelineJob) -> Iterator[str]:
    if not any(data["rankings"].values()):
        yield "No repeat of the pipeline has been finished."
        return
    players, stages = count_of(len(data["models"]), "player"), count_of(len(data["stages"]), "stage")
    yield f"{players} on {stages}, with {count_of(job.settings.repeats, 'repeat')} each."
    for mode, places in data["rankings"].items():
        if places:
            best = data["models"][places[0].name][mode]["reward"]
            yield leader(f"Highest mean reward under {MODE_NAMES[mode]}", places, best, job.config.labels)
    coverages = [found["coverage"] for modes in data["models"].values() for found in modes.values()]
    scored, planned = (sum(coverage[key] for coverage in coverages) for key in ("scored", "planned"))
    if scored < planned:
        yield f"Over all models and modes, {scored:,} of {planned:,} repeats are finished. Only those are scored."


def warnings(data: Mapping[str, Any], fields: Mapping[Mode, Field]) -> Iterator[str]:
    for name, modes in data["models"].items():
        for mode, found in modes.items():
            if (coverage := found["coverage"])["scored"] < coverage["planned"]:
                low, high = map(percent, coverage["bounds"])
                yield (
                    f"{name}: {coverage['scored']} of {coverage['planned']} repeats are finished under "
                    f"{MODE_NAMES[mode]}, so its mean reward on all lies between {low} and {high}."
                )
        yield from _failures(name, [field[name] for field in fields.values()])
    yield from _unknown_efficiency(fields)


def _unknown_efficiency(fields: Mapping[Mode, Field]) -> Iterator[str]:
    repeats = [(name, each) for field in fields.values() for name, done in field.items() for each in done]
    uncounted = dict.fromkeys(name for name, each in repeats if each.tokens is None)
    unpriced = dict.fromkeys(name for name, each in repeats if each.cost is None and name not in uncounted)
    for names, cause in (
        (uncounted, "some replies came with no count of tokens"),
        (unpriced, "some calls are of unknown cost. Give each model a `price` and run again, which buys nothing"),
    ):
        if names:
            yield f"No efficiency index for {listed(list(names))}, since {cause}."


def _failures(name: str, repeats: list[list[Finished]]) -> Iterator[str]:
    """Zeros that may say more about the pipeline's marker or limits than about the model."""
    works = {(s, w.attempts[0].call): w for each in itertools.chain(*repeats) for s, w in each.chain.items()}
    for kinds, what in (
        ([MARKER_FAILURE], "scored 0 because the marker failed on its output"),
        (["timeout", "stalled", SKIPPED], "scored 0 for passing a limit, or were not run after others had"),
    ):
        counts = Counter[str]()
        for (stage, _), work in works.items():
            counts += Counter({stage: sum(work.marks.failures.get(kind, 0) for kind in kinds)})
        if counts:
            yield f"{name}: {count_of(counts.total(), 'hidden test')} {what}, in {', '.join(counts)}."
