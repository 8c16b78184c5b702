"""The calls, tokens and precision to expect. These are assumptions, not measurements."""

from collections.abc import Iterator
from statistics import fmean
from typing import ClassVar

from sparring.files import BUNDLED
from sparring.protocols.base import Load, Scenario
from sparring.protocols.eval.settings import EvalConfig, roles
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.stats.power import Sampling, Spread

# The tokens of a reply, and the share of answers in words that do not match the gold one.
_HABITS: dict[Scenario, tuple[int, float]] = {"low": (10, 0.0), "typical": (1000, 0.6), "high": (8000, 1.0)}
_CHARACTERS_A_TOKEN, _RULES_TOKENS, _GRADING_TOKENS, _IMAGE_TOKENS = 4, 60, 170, 1000
_FEWEST_ITEMS, _ITEMS_MEASURED = 10, 500


def expected_calls(config: EvalConfig, scenario: Scenario) -> Iterator[Load]:
    (contestants, judges), (reply, unmatched) = roles(config), _HABITS[scenario]
    everything = config.sources.benchmark.items
    items, answers = everything[:: 1 + len(everything) // _ITEMS_MEASURED], _size(config) * config.settings.repeats
    text = fmean(len(item.context + item.question + "".join(item.choices)) for item in items) / _CHARACTERS_A_TOKEN
    images = _IMAGE_TOKENS * fmean(len(item.images) for item in items)
    for model in contestants:
        yield Load(model, "eval.answer", answers, _RULES_TOKENS + text + images, reply)
    if verdicts := answers * len(contestants) * unmatched * fmean(item.free_text for item in items):
        yield from (Load(judge, "eval.grade", verdicts, _GRADING_TOKENS + text, reply / 4) for judge in judges)


def cautions(config: EvalConfig) -> Iterator[str]:
    """What to know of the benchmark, before a run and after it."""
    yield from config.sources.benchmark.warnings
    for name in config.models:
        if name in config.sources.judges and name not in config.settings.judges:
            yield f"'{name}' was a judge of this run, so it does not compete. To score it, add it under another name."
    if config.settings.data == BUNDLED and len(config.programs) < len(config.models):
        yield "No data was named, so this is the bundled sample of arithmetic. For your own: sparring eval DATA."


class EvalScale(ItemScale):
    keys = ("limit",)
    meanings: ClassVar = {"limit": "items, drawn by the seed"}
    units = "items"
    labels: ClassVar = {"score": "a model's accuracy", GAP: "the gap between two models"}
    score, gap = Spread(0.15, 0.1), Spread(0.1, 0.2)

    def ranges(self, config: EvalConfig) -> dict[str, range]:
        whole = len(config.sources.benchmark.items)
        return {"limit": range(min(_FEWEST_ITEMS, whole), whole + 1)}

    def sizes(self, config: EvalConfig) -> Sizes:
        return {"limit": _size(config)}

    def sampling(self, config: EvalConfig) -> dict[str, Sampling]:
        return self.measured_on(len(roles(config)[0]), _size(config), config.settings.repeats)


def _size(config: EvalConfig) -> int:
    whole = len(config.sources.benchmark.items)
    return min(config.settings.limit or whole, whole)
