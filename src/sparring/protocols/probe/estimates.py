"""The calls, tokens and precision to expect of a tournament. These are assumptions, not measurements."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple

from sparring.protocols.base import Load, Scenario
from sparring.protocols.probe.layout import Layout, ProbeConfig
from sparring.protocols.probe.summary import without_judges
from sparring.protocols.scale import GAP, ItemScale
from sparring.stats.power import Sampling, Spread
from sparring.steps.spot_check import VARIANTS


class _Habits(NamedTuple):
    question: int  # tokens of a question with its verification
    writing: int  # tokens of a reply, reasoning included
    solving: int
    grading: int
    valid: float
    wrong: float
    computed: float
    checks: float  # further answers to a missed question, which rule out a lucky guess


_HABITS: dict[Scenario, _Habits] = {
    "low": _Habits(20, 30, 3, 3, 0.0, 0.0, 0.0, 0.0),
    "typical": _Habits(450, 4000, 2000, 300, 0.85, 0.2, 0.7, 1.5),
    "high": _Habits(2000, 16000, 12000, 2000, 1.0, 1.0, 0.0, 7.0),
}
_RULES_TOKENS, _JUDGE_TOKENS, _FEEDBACK_TOKENS = 700, 300, 80
_MOST_MEETINGS = 1000  # over all pairs


def expected_calls(config: ProbeConfig, scenario: Scenario) -> Iterator[Load]:
    layout, settings, habits = Layout.of(config), config.settings, _HABITS[scenario]
    shown = _JUDGE_TOKENS + habits.question

    def grading(judges: Sequence[str], answers: float) -> Iterator[Load]:
        return (Load(judge, "probe.grade", answers, shown, habits.grading) for judge in judges)

    for match in layout.matches():
        rounds, judges = settings.rounds, layout.draw_panel(match.players, match.key)
        computed = 0.0 if settings.mode == "judged" else habits.computed if judges else 1.0
        so_far = _RULES_TOKENS + (rounds - 1) / 2 * (habits.question + _FEEDBACK_TOKENS)
        valid = rounds * habits.valid
        own = valid * (settings.sample + (1 - settings.sample) * habits.wrong * settings.confirms_hits)
        yield Load(match.questioner, "probe.ask", rounds, so_far, habits.writing)
        yield from (Load(judge, "probe.validate", rounds, shown, habits.solving) for judge in judges)
        yield from (Load(judge, "probe.program", valid * computed, shown, habits.solving) for judge in judges[:1])
        yield Load(match.answerer, "probe.answer", valid, habits.question, habits.solving)
        yield Load(match.questioner, "probe.answer", own, habits.question, habits.solving)
        yield from grading(judges, (valid + own) * (1 - computed) + valid * computed * settings.sample)
        # With no judge, the checked mode allows no question whose answer could be guessed.
        solvers = judges or [match.questioner] * (settings.mode == "puzzle")
        checks = valid * habits.wrong * habits.checks * settings.confirms_hits
        yield from (Load(each, "probe.answer", checks / len(solvers), shown, habits.solving) for each in solvers)
    kinds = Counter(question.kind for question in config.sources.questions)
    for player in layout.players if kinds else ():
        yield Load(player, "probe.answer", kinds.total(), habits.question, habits.solving)
        yield from grading(layout.draw_panel(layout.players, player), kinds["judged"])
    yield from grading(layout.judges, settings.audit_judges * len(VARIANTS))


def cautions(config: ProbeConfig) -> Iterator[str]:
    if config.settings.mode == "checked" and (pairs := Layout.of(config).unjudged_pairs()):
        yield without_judges(pairs, config.names)


class ProbeScale(ItemScale):
    keys = ("matchups",)
    meanings: ClassVar = {"matchups": "for each pair of players"}
    units = "matches or saved questions"
    labels: ClassVar = {"score": "a model's accuracy", GAP: "the gap in accuracy between two models"}
    score = Spread(0.015, 0.19)
    assumption = "Scores are assumed to vary as they do where models answer about four questions in five."

    def ranges(self, config: ProbeConfig) -> dict[str, range]:
        """A suite of saved questions has one size."""
        pairs = math.comb(len(Layout.of(config).players), 2)
        return {} if config.sources.questions else {"matchups": range(1, max(10, _MOST_MEETINGS // pairs) + 1)}

    def sampling(self, config: ProbeConfig) -> dict[str, Sampling]:
        players = len(Layout.of(config).players)
        if config.sources.questions:
            return self.measured_on(players, len(config.sources.questions))
        return self.measured_on(players, config.settings.matchups * (players - 1), config.settings.rounds)

    def is_paired(self, config: ProbeConfig) -> bool:
        return bool(config.sources.questions)

    def live_stages(self, config: ProbeConfig) -> Collection[str]:
        return ["probe.ask"] if config.settings.rounds > 1 else []

    def chain(self, config: ProbeConfig, seats: int) -> Mapping[str, float]:
        rounds = 1 if config.sources.questions else config.settings.rounds
        return {f"probe.{step}": rounds for step in ("ask", "validate", "program", "answer", "grade")}
