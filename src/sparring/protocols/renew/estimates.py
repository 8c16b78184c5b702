"""The calls, tokens and precision to expect. These are assumptions, not measurements."""

from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import ClassVar

from sparring.protocols.base import Load, Scenario
from sparring.protocols.renew.settings import RenewConfig, team_of
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread

# The tokens of a reply, the drafts for each sound one, and the share of sound drafts that are sent back as too easy.
_HABITS: dict[Scenario, tuple[int, float, float]] = {
    "low": (60, 1, 0),
    "typical": (1500, 1.5, 0.6),
    "high": (8000, 3, 1),
}
_CHARACTERS_A_TOKEN, _RULES, _PASSAGES, _QUESTION, _OUTLINE = 4, 900, 800, 200, 4000
_FEWEST, _MOST = 10, 10_000


def expected_calls(config: RenewConfig, scenario: Scenario) -> Iterator[Load]:
    settings, sources, (reply, tries, easy) = config.settings, config.sources, _HABITS[scenario]
    team, count = team_of(config, settings), settings.count
    old = sources.old.items[: settings.limit] if sources.old else []
    sound, brief = count * (1 + easy * team.hardenings), len(sources.brief) / _CHARACTERS_A_TOKEN
    posed = _QUESTION + _PASSAGES * bool(sources.documents)
    yield Load(team.writer, "renew.plan", 1, _OUTLINE + brief, reply)
    yield Load(team.writer, "renew.write", sound * tries, _RULES + brief + posed * tries, reply)
    yield Load(team.checker, "renew.check", sound * (1 + tries) / 2, 2 * _QUESTION, reply)
    if team.appeals:
        yield Load(team.writer, "renew.check", sound * tries / 2, 2 * _QUESTION, reply)
        yield Load(team.checker, "renew.appeal", sound / 2, 4 * _QUESTION + _PASSAGES, reply)
    if sources.documents and team.screen:
        yield Load(team.checker, "renew.screen", count, _QUESTION + _PASSAGES, reply / 4)
    if sources.documents:
        yield Load(team.checker, "renew.blind.answer", sound, _QUESTION, reply)
    yield from (Load(model, "renew.panel.answer", sound, posed, reply) for model in team.panel)
    old_text = fmean([len(item.context + item.question) for item in old] or [0]) / _CHARACTERS_A_TOKEN
    answers = len(old) + count if old else count * (1 + easy * bool(team.hardenings))
    tokens = (len(old) * (old_text + _QUESTION / 4) + (answers - len(old)) * posed) / answers
    yield from (Load(model, "renew.answer", answers, tokens, reply) for model in config.names)


class RenewScale(ItemScale):
    keys = ("count",)
    meanings: ClassVar = {"count": "new items"}
    units = "items"
    labels: ClassVar = {"score": "a model's accuracy on the new items", GAP: "the gap between two models"}
    score, gap = Spread(0.15, 0.1), Spread(0.1, 0.2)

    def ranges(self, config: RenewConfig) -> dict[str, range]:
        return {"count": range(_FEWEST, _MOST + 1)}

    def sampling(self, config: RenewConfig) -> dict[str, Sampling]:
        return self.measured_on(len(config.models), config.settings.count)

    def chain(self, config: RenewConfig, seats: int) -> Mapping[str, float]:
        drafts = 2 * config.settings.count.bit_length()  # rounds double in size
        return {"renew.plan": 1, "renew.write": drafts, "renew.check": drafts, "renew.panel.answer": drafts}

    def live_stages(self, config: RenewConfig) -> tuple[str, ...]:
        return "renew.plan", "renew.write"
