"""The calls and tokens that tuning can be expected to take, and its precision. The tokens are assumptions."""

from collections.abc import Collection, Iterator, Mapping
from statistics import fmean
from typing import ClassVar

from sparring.protocols.base import Load, Scenario
from sparring.protocols.scale import ItemScale
from sparring.protocols.tune.attacks import ATTACKS, targets
from sparring.protocols.tune.judging import JUDGE, roles
from sparring.protocols.tune.records import PARTS, TuneConfig
from sparring.protocols.tune.writing import WRITE, groups
from sparring.stats.power import Sampling, Spread

# The share of drafts kept, the tokens of the judge's reply, and those of the writer's.
_HABITS = {"low": (0.0, 5, 100), "typical": (0.4, 250, 500), "high": (1.0, 3000, 4000)}
_CHARACTERS_A_TOKEN, _INSTRUCTION_TOKENS = 4, 200


def _drafts(config: TuneConfig) -> int:
    return config.settings.steps * (len(config.sources.table.scales) if config.settings.mode == "single" else 1)


def expected_calls(config: TuneConfig, scenario: Scenario) -> Iterator[Load]:
    settings, sources, (judge, writer) = config.settings, config.sources, roles(config)
    (kept, verdict, note), drafts = _HABITS[scenario], _drafts(config)
    learn, select, test = (len(sources.part(part)) for part in PARTS)
    prompt = len(sources.prompt + sources.system) / _CHARACTERS_A_TOKEN
    item = fmean(len("".join(each.columns.values())) for each in sources.table.items) / _CHARACTERS_A_TOKEN

    studied = drafts * min(learn, settings.batch)
    if settings.examples == "mistakes" and drafts:
        studied = round(learn * (1 + kept * (drafts - 1)))
    winner = test + 2 * len(ATTACKS) * len(targets(config)) if kept and drafts else 0
    grown = prompt + kept * _INSTRUCTION_TOKENS
    yield Load(judge, JUDGE, studied + select * (1 + drafts) + test + winner, grown + item, verdict)

    losses, critiques, rewrites = (
        settings.steps * len(each) for each in groups(settings.mode, list(sources.table.scales))
    )
    rewrites *= 2 if scenario == "high" else 1  # each may need its repair
    if calls := losses + critiques + rewrites:
        read = losses * settings.batch * (item + min(verdict, 400)) + (critiques + rewrites) * note
        yield Load(writer, WRITE, calls, grown + _INSTRUCTION_TOKENS + read / calls, note + grown * rewrites / calls)


class TuneScale(ItemScale):
    """The items are given, and more steps narrow no interval. So a plan prices the config's steps, and keeps them."""

    keys = ("steps",)
    meanings: ClassVar = {"steps": "tries at a better prompt"}
    units = "labelled items"
    labels: ClassVar = {"score": "the judge's agreement with people"}
    score = Spread(0.1, 0.1)
    assumption = "The judge is assumed to agree with people on about seven items in ten."

    def ranges(self, config: TuneConfig) -> dict[str, range]:
        return {"steps": range(config.settings.steps, config.settings.steps + 1)}

    def sampling(self, config: TuneConfig) -> dict[str, Sampling]:
        return self.measured_on(1, len({item.unit for item in config.sources.part("test")}))

    def chain(self, config: TuneConfig, seats: int) -> Mapping[str, float]:
        return {WRITE: 3 * _drafts(config), JUDGE: 2 * _drafts(config) + 4}

    def live_stages(self, config: TuneConfig) -> Collection[str]:
        return (WRITE,)
