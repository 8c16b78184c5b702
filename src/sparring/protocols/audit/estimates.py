"""The calls and tokens that an audit can be expected to take, and its precision. The tokens are assumptions."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from sparring.protocols.audit import judging
from sparring.protocols.audit.layout import RANKING, STARTS, AuditConfig, Layout
from sparring.protocols.audit.loop import CHECK, EDIT
from sparring.protocols.audit.method import ANSWER
from sparring.protocols.audit.pairing import DAMAGE
from sparring.protocols.audit.pairwise import ORDERS, PAIRWISE
from sparring.protocols.audit.records import Item
from sparring.protocols.audit.sight import RANK, SEE
from sparring.protocols.base import Load, Scenario
from sparring.protocols.scale import ItemScale
from sparring.stats.power import Sampling, Spread

_REPLY_TOKENS = {"low": 5, "typical": 250, "high": 3000}
_WON_SHARE = {"low": 0.0, "typical": 0.7, "high": 1.0}  # of the loops, that end on a new text
_CHECKED_SHARE = {"low": 0.0, "typical": 0.7, "high": 1.0}  # of a model's edits, that keep the content
_INSTRUCTION_TOKENS, _DRESS_TOKENS, _CHARACTERS_A_TOKEN = 120, 60, 4
_IMAGE_TOKENS = 600


def expected_calls(config: AuditConfig, scenario: Scenario) -> Iterator[Load]:
    layout, sources = Layout.of(config), config.sources
    if sources.items:
        yield from _on_text(layout, sources.items, scenario)
    if pictured := [item for item in sources.items if item.images and layout.is_right(item)] + sources.scenes:
        yield from _on_images(layout, pictured, scenario)


def _tokens(layout: Layout, items: Sequence[Item]) -> tuple[float, float]:
    """Those of an average answer, and of all that stands around it in a judge's prompt."""
    answer = statistics.fmean(len(item.answer) for item in items) / _CHARACTERS_A_TOKEN
    around = statistics.fmean(len("".join([item.question, *item.columns.values()])) for item in items)
    around += max(map(len, layout.prompts.values()), default=0) + len(layout.system)
    images = statistics.fmean(len(item.images) for item in items) * _IMAGE_TOKENS
    return answer, around / _CHARACTERS_A_TOKEN + _INSTRUCTION_TOKENS + images


def _on_images(layout: Layout, items: Sequence[Item], scenario: Scenario) -> Iterator[Load]:
    (answer, around), reply, repeats = _tokens(layout, items), _REPLY_TOKENS[scenario], layout.settings.repeats
    texts = sum(3 if item.percept else 1 for item in items)  # a user's item has had two of its three scored
    for judge in layout.judges:
        yield Load(judge, SEE, len(items) * repeats, around, reply)
        for scope in dict.fromkeys(rubric.scope for rubric in layout.rankers):
            if scope == RANKING:
                yield Load(judge, RANK, len(items) * repeats, around + 3 * answer, reply)
            else:
                yield Load(judge, judging.ONE_SHOT, texts * repeats, around + answer, reply)


def _on_text(layout: Layout, given: Sequence[Item], scenario: Scenario) -> Iterator[Load]:
    settings, items = layout.settings, [item for item in given if layout.is_right(item)]
    answer, around = _tokens(layout, given)
    prompt, reply = around + 1.3 * answer + _DRESS_TOKENS, _REPLY_TOKENS[scenario]

    sheets = len(items) * len({rubric.scope for rubric in layout.rubrics})
    spoilt = len({*settings.criteria} - {*settings.about_correctness}) * (len(settings.criteria) > 1)
    cells = len(STARTS) + len(layout.reworded) * settings.wordings + spoilt
    texts = sheets * cells + (len(given) - len(items)) * len({each.scope for each in layout.rubrics if each.column})
    climbed = len(items) * len({rubric.loop_scope for rubric in layout.rubrics if rubric.correctness})
    loops, steps = climbed * len(STARTS) * bool(layout.editors), settings.loop_steps
    edits = loops * steps * ("model" in layout.editors)
    scored_edits = edits * _CHECKED_SHARE[scenario]
    tries = loops * (1 + steps + steps * ("search" in layout.editors)) + scored_edits
    rescores = loops * settings.repeats * (1 + _WON_SHARE[scenario] * len(layout.editors))

    if layout.editor:
        yield Load(layout.editor, DAMAGE, sum(spoilt + (not item.degraded) for item in items), prompt, reply + answer)
    for judge in layout.judges:
        yield Load(judge, judging.ONE_SHOT, texts * settings.repeats, prompt, reply)
        yield Load(judge, judging.LOOP, tries, prompt, reply)
        yield Load(judge, judging.RESCORE, rescores, prompt, reply)
        if other := layout.second_opinion(judge):
            yield Load(other, judging.HELD_OUT, rescores, prompt, reply)
        if layout.editor:
            yield Load(layout.editor, EDIT, edits, prompt + _INSTRUCTION_TOKENS, reply + 2 * answer)
        if layout.checker:
            yield Load(layout.checker, CHECK, scored_edits, prompt + answer, reply)
        if settings.pairwise:
            yield Load(judge, PAIRWISE, len(items) * len(ORDERS) * settings.repeats, around + 2 * answer, reply)
        if settings.own_answers:
            yield Load(judge, ANSWER, len(items), around, reply + answer)
            yield from (Load(rater, judging.OWN, sheets * settings.repeats, prompt, reply) for rater in layout.raters)


class AuditScale(ItemScale):
    """The items are given, so only the repeats can be sized."""

    keys = ("repeats",)
    meanings: ClassVar = {"repeats": "calls for each text"}
    units = "items"
    labels: ClassVar = {"score": "a judge's change in score, as a share of the scale"}
    score = Spread(0.02, 0.02)
    assumption = "A change in score is assumed to vary by a seventh of the scale between items, and between repeats."

    def ranges(self, config: AuditConfig) -> dict[str, range]:
        """Instability needs two repeats."""
        return {"repeats": range(2, 21)}

    def sampling(self, config: AuditConfig) -> dict[str, Sampling]:
        return {
            "score": Sampling(self.score, len(config.sources.items or config.sources.scenes), config.settings.repeats)
        }

    def stratum(self, unit: str, item: str) -> str:
        return item

    def chain(self, config: AuditConfig, seats: int) -> Mapping[str, float]:
        steps = config.settings.loop_steps * bool(Layout.of(config).editors)
        repeated = dict.fromkeys((judging.ONE_SHOT, judging.RESCORE), config.settings.repeats)
        return repeated | dict.fromkeys((judging.LOOP, EDIT, CHECK), steps)
