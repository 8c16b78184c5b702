"""The calls, tokens and precision to expect. Prompts are measured on the run's own samples; replies are assumptions."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import ClassVar, NamedTuple

import msgspec

from sparring.loops import run_to_end
from sparring.models.spec import ModelSpec
from sparring.protocols.base import Load, Scenario
from sparring.protocols.history import judging, layout, method
from sparring.protocols.history.freezing import samples_of
from sparring.protocols.history.layout import HistoryConfig
from sparring.protocols.history.sample_file import size_of
from sparring.protocols.history.settings import DEFAULT_COUNT
from sparring.protocols.history.simulator.levels import Dials
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.sandbox import Sandbox
from sparring.stats.power import Sampling, Spread
from sparring.steps.spot_check import VARIANTS


class _Habits(NamedTuple):
    characters_a_token: float
    reply: int  # tokens, reasoning included
    reply_an_event: int
    shown: int  # tokens of a reply that a judge sees
    grading: int


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(4.5, 3, 0, 3, 3),
    "typical": _Habits(3.6, 1000, 12, 500, 300),
    "high": _Habits(2.8, 6000, 50, 4000, 2000),
}
_MEASURED = 24  # samples of each tier
_MOST_SAMPLES = 5000  # in a tier
_JUDGE_TOKENS = 600
# By slot, whose key names the seed and the worlds. A search over sizes asks for the same samples again and again.
_SAMPLE_SIZES: dict[str, int] = {}


def prompt_sizes(config: HistoryConfig) -> dict[int, list[int]]:
    """By tier, the characters in the prompts of all of a file's rows, or of each tier's first samples."""
    # The search for depth takes long, and hardly changes a prompt's size.
    config = msgspec.structs.replace(config, settings=msgspec.structs.replace(config.settings, min_depth=0))
    slots, sizes = [slot for slot in layout.slots(config) if slot.row or slot.number < _MEASURED], defaultdict(list)
    unknown = [slot for slot in slots if not slot.row and slot.key not in _SAMPLE_SIZES]

    async def measure() -> None:
        trusted = all(world.trusted for world in layout.worlds(config.sources).values())
        async with contextlib.nullcontext() if trusted else Sandbox(config.sandbox) as box:
            async for slot, sample in samples_of(box, config, unknown, measured=False):
                _SAMPLE_SIZES[slot.key] = size_of(sample)

    if unknown:
        run_to_end(measure())
    for slot in slots:
        sizes[slot.tier].append(slot.row.size if slot.row else _SAMPLE_SIZES[slot.key])
    return sizes


def expected_calls(config: HistoryConfig, scenario: Scenario) -> Iterator[Load]:
    habits, repeats, sizes = _HABITS[scenario], config.settings.repeats, prompt_sizes(config)
    counts = Counter(slot.tier for slot in layout.slots(config))
    replayed = {slot.tier: slot.events * Dials(slot.level).steps for slot in layout.slots(config)}
    shown = _JUDGE_TOKENS + habits.shown
    for player, panel in layout.panels(config).items():
        for tier, count in counts.items():
            reply = habits.reply + habits.reply_an_event * replayed[tier]
            yield Load(player, method.STAGE, count * repeats, fmean(sizes[tier]) / habits.characters_a_token, reply)
        yield from (Load(judge, judging.STAGE, counts.total() * repeats, shown, habits.grading) for judge in panel)
    audits = min(config.settings.audit_judges, counts.total()) * len(VARIANTS)
    yield from (Load(judge, judging.STAGE, audits, _JUDGE_TOKENS, habits.grading) for judge in layout.judges(config))


def overflows(config: HistoryConfig) -> Iterator[str]:
    """A sentence for each player whose context is known, and smaller than some prompt."""
    sizes = prompt_sizes(config)
    tokens = {tier: round(max(each) / _HABITS["typical"].characters_a_token) for tier, each in sorted(sizes.items())}
    for player in layout.players(config):
        name = config.names[player]
        context = _context(config.models[name])
        if context and (tiers := [str(tier) for tier, longest in tokens.items() if longest > context]):
            yield (
                f"{name} has a context of {context:,} tokens, and prompts of tier {', '.join(tiers)} reach about "
                f"{max(tokens.values()):,}. One that does not fit is never cut, and scores 0."
            )


def _context(spec: ModelSpec) -> int | None:
    """What the user set for Ollama, or else what the offline price list says."""
    if isinstance(window := spec.options.get("num_ctx"), int):
        return window
    import genai_prices  # slow to import

    try:
        listed = genai_prices.calc_price(
            genai_prices.Usage(input_tokens=1), spec.remote_name, provider_id=spec.provider
        )
    except LookupError:
        return None
    return listed.model.context_window


class HistoryScale(ItemScale):
    keys = ("count", "repeats")
    meanings: ClassVar = {"count": "samples in each tier", "repeats": "tries at each sample"}
    units = "samples"
    labels: ClassVar = {"score": "a model's avg in one tier", GAP: "the gap between two models over all tiers"}
    lean: ClassVar = {"repeats": 1, "classify_events": 0}
    levels = "tiers", "tier"
    score, gap = Spread(0.14, 0.07), Spread(0.10, 0.14)

    def ranges(self, config: HistoryConfig) -> dict[str, range]:
        most = max(_rows(config)) if config.settings.samples else _MOST_SAMPLES
        return {"count": range(min(2, most), most + 1), "repeats": range(1, 6)}

    def sizes(self, config: HistoryConfig) -> Sizes:
        count = config.settings.count or (max(_rows(config)) if config.settings.samples else DEFAULT_COUNT)
        return {"count": count, "repeats": config.settings.repeats}

    def sampling(self, config: HistoryConfig) -> dict[str, Sampling]:
        count, repeats = self.sizes(config)["count"], config.settings.repeats
        tiers = [min(count, rows) for rows in _rows(config)] or [count] * (len(self.levels_of(config)) or 1)
        whole = self.measured_on(len(layout.players(config)), sum(tiers), repeats)
        return whole | {"score": Sampling(self.score, min(tiers), repeats)}

    def levels_of(self, config: HistoryConfig) -> list[int | str]:
        """A file may lack some tiers, and a run at a level has none."""
        if config.settings.level:
            return []
        held = {row.tier for row in config.sources.rows}
        return [tier for tier in super().levels_of(config) if tier in held or not config.settings.samples]

    def chain(self, config: HistoryConfig, seats: int) -> Mapping[str, float]:
        return {method.STAGE: 1, judging.STAGE: 1}


def _rows(config: HistoryConfig) -> list[int]:
    """How many of a file's rows each tier has."""
    return list(Counter(row.tier for row in config.sources.rows if row.tier in config.settings.tiers).values())
