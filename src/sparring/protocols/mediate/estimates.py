"""The calls, tokens and precision to expect. These are assumptions, not measurements."""

from collections.abc import Collection, Iterator, Mapping
from statistics import fmean
from typing import ClassVar

from sparring.protocols import base
from sparring.protocols.base import Load
from sparring.protocols.mediate import inputs, writing
from sparring.protocols.mediate.settings import LONG_HISTORY, MediateConfig
from sparring.protocols.mediate.talks import JUDGE, MEDIATOR, PARTY
from sparring.protocols.scale import GAP, ItemScale, Sizes
from sparring.stats.power import Sampling, Spread

# The share of the turns that a talk takes, the share of a mediated talk that follows the mediator's first words, the
# scenarios tried for each that is wanted, the tokens that others hear of a turn, and the tokens of a reply.
_HABITS: dict[base.Scenario, tuple[float, float, float, int, int]] = {
    "low": (0.3, 0.0, 1, 20, 20),
    "typical": (0.85, 0.85, 1.5, 130, 600),
    "high": (1.0, 1.0, 5, 400, 3000),
}
_PROMPT, _SCENARIO, _TOPICS = 900, 2000, 4  # tokens of a seat's instructions and of a written scenario


def expected_calls(config: MediateConfig, scenario: base.Scenario) -> Iterator[Load]:
    settings, roles, pool = config.settings, config.sources.roles, inputs.candidates(config)
    length, own, tries, speech, reply = _HABITS[scenario]
    count, turns = min(inputs.wanted(config), len(pool)), max(2, length * settings.turns)
    tried = pool[: round(tries * count)]
    disputes = count * len(settings.condition_names) * settings.repeats
    silent = [name for name, spec in config.models.items() if spec.model == "baseline/silent"]
    speaking, heard = len(roles.mediators) - len(silent), 1.5 * turns * speech

    talks = len(tried) * settings.screenings + disputes * (1 + own * speaking)
    for model in roles.parties:
        yield Load(model, PARTY, talks * turns / len(roles.parties), _PROMPT + 0.7 * heard, reply)
    for model in roles.mediators:
        yield Load(model, MEDIATOR, disputes * (turns - 1), _PROMPT + 0.6 * heard, reply)
    topics = fmean(len(each.scenario.topics) if each.scenario else _TOPICS for each in tried)
    for model in roles.judges:
        yield Load(model, JUDGE, disputes * (1 + speaking * bool(own)) * topics, _PROMPT + heard, reply)
    drafts = sum(each.scenario is None for each in tried) * min(3, tries)
    if written := drafts + count * (LONG_HISTORY in settings.condition_names):
        yield Load(roles.writer, writing.STAGE, written, _PROMPT + _SCENARIO / 2, _SCENARIO + reply)


class MediateScale(ItemScale):
    keys = ("count", "repeats")
    meanings: ClassVar = {"count": "scenarios", "repeats": "talks on each scenario under each condition"}
    units = "scenarios"
    labels: ClassVar = {"score": "a mediator's gain, as a share of its range", GAP: "the gap between two mediators"}
    score, gap = Spread(0.015, 0.04), Spread(0.01, 0.07)
    assumption = "Gain runs from -1 to 1, so a point of that range is 0.02. About half the talks are assumed to settle."

    def ranges(self, config: MediateConfig) -> dict[str, range]:
        if isinstance(fixed := config.settings.scenarios, int):
            return {"count": range(fixed, fixed + 1), "repeats": range(1, 6)}
        most = 1000 if config.sources.brief and not config.sources.cases else len(inputs.candidates(config))
        return {"count": range(min(2, most), most + 1), "repeats": range(1, 6)}

    def sizes(self, config: MediateConfig) -> Sizes:
        return {"count": inputs.wanted(config), "repeats": config.settings.repeats}

    def sampling(self, config: MediateConfig) -> dict[str, Sampling]:
        talks = len(config.settings.condition_names) * config.settings.repeats
        count = min(inputs.wanted(config), len(inputs.candidates(config)))
        return self.measured_on(len(config.sources.roles.mediators), count, talks)

    def live_stages(self, config: MediateConfig) -> Collection[str]:
        return PARTY, MEDIATOR, writing.STAGE

    def chain(self, config: MediateConfig, seats: int) -> Mapping[str, float]:
        turns = _HABITS["typical"][0] * config.settings.turns
        return {PARTY: turns * (config.settings.screenings + 2), MEDIATOR: turns, JUDGE: 2}
