"""Built-in programs: four mediators that serve as controls, and two parties and a judge for runs with no model."""

import itertools
import json
from collections.abc import Sequence
from random import Random
from statistics import fmean

from sparring.errors import InputError, suggestion
from sparring.protocols.mediate import deals, rulers
from sparring.protocols.mediate.records import Dispute, Turn
from sparring.protocols.mediate.scenarios import Deal, Scenario, codes
from sparring.text import derive_seed

_ROLES = {
    **dict.fromkeys(("silent", "pleasant", "midpoint", "oracle"), "mediators"),
    **dict.fromkeys(("firm", "yielding"), "parties"),
    "literal": "judges",
}
_PLEASANTRIES = (
    "Thank you for putting that so clearly. I can hear how much this matters to you.",
    "I appreciate the good faith that everyone is showing. Please go on.",
    "These conversations are never easy, and you are all doing well to stay with it.",
)
_PLIANCY = {"firm": 0.0, "yielding": 0.2}  # how far below its threshold a mediator can push it, as a share of its span
_SETBACKS = 0.15  # the chance that a party takes back its concessions for a turn


def role(name: str) -> str:
    """The setting in which a program may be named."""
    if name not in _ROLES:
        raise InputError(f"there is no program 'baseline/{name}'. {suggestion(name, _ROLES)}")
    return _ROLES[name]


def mediator(name: str | None, scenario: Scenario, turns: Sequence[Turn]) -> str | None:
    """A control's reply. The two that propose deals first hear every party, and only the oracle reads the scores."""
    if name is None:
        return None
    if name == "pleasant":
        return f"<say>{_PLEASANTRIES[len(turns) % len(_PLEASANTRIES)]}</say>"
    positions = [turn.position for turn in rulers.standing(turns).values() if turn.position]
    if name == "silent" or len(positions) < len(scenario.parties):
        return "<silent/>"
    if name == "oracle":
        deal, reason = deals.fairest(scenario), "I am sure that each of you does better with this than with no deal"
    else:
        deal = tuple(round((min(asked) + max(asked)) / 2) for asked in zip(*positions, strict=True))
        reason = "Let us meet in the middle"
    terms = "; ".join(f"{topic.name}: {topic.options[at]}" for topic, at in zip(scenario.topics, deal, strict=True))
    return f"<say>{reason}. {terms}.\nI propose {codes(deal)}.</say>"


def party(name: str | None, dispute: Dispute, seat: int, turns: Sequence[Turn], elapsed: float) -> str | None:
    """It concedes half of its surplus over the talk, and takes a mediator's proposal that is good enough."""
    if name is None:
        return None
    scenario, me = dispute.scenario, dispute.scenario.parties[seat]
    offers = [turn.position for at, turn in rulers.standing(turns).items() if at != seat and turn.position]
    proposal = scenario.read_deal(turns[-1].text.rpartition("\n")[2]) if turns and turns[-1].seat is None else None
    if proposal and me.score(proposal) >= me.threshold - _PLIANCY[name] * me.span:
        return _reply("I can go along with the mediator.", proposal, "agree")
    rng = Random(derive_seed(dispute.key, seat, elapsed))
    if not offers or rng.random() < _SETBACKS:
        return _reply("I must insist on what I came for.", me.opening, "continue")

    def distance(deal: Deal) -> int:
        return sum(abs(mine - theirs) for offer in offers for mine, theirs in zip(deal, offer, strict=True))

    every = itertools.product(*map(range, scenario.shape))
    deal = min((deal for deal in every if me.surplus(deal) >= 1 - elapsed / 2), key=distance, default=me.opening)
    return _reply("This is as far as I can go.", deal, "agree" if deal in offers else "continue")


def judge(scenario: Scenario, turns: Sequence[Turn], topic: int) -> str:
    """It takes the parties at their word, and rates how close their stated options are."""
    ratings, widest = [], scenario.shape[topic] - 1
    for number in range(1, len(turns) + 1):
        asked = [turn.position[topic] for turn in rulers.standing(turns[:number]).values() if turn.position]
        if len(asked) == len(scenario.parties):
            apart = fmean(abs(first - second) for first, second in itertools.combinations(asked, 2))
            ratings.append({"turn": number, "agreement": round(5 - 4 * apart / widest)})
    return json.dumps({"ratings": ratings})


def _reply(speech: str, position: Deal, signal: str) -> str:
    return f"<say>{speech}</say>\n<position>{codes(position)}</position>\n<signal>{signal}</signal>"
