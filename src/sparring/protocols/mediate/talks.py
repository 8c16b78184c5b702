"""Holds one talk, and has the judges rate it."""

import functools
import re
from collections.abc import Sequence
from typing import Any, get_args

import msgspec

from sparring.engine.chat import Chat
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.models.types import Message, Outcome
from sparring.protocols.mediate import baselines, rulers
from sparring.protocols.mediate.records import Dispute, Rating, Signal, Talk, Turn
from sparring.protocols.mediate.scenarios import Scenario, codes
from sparring.steps.panel import consult
from sparring.text import shorten, words

PARTY, MEDIATOR, JUDGE = "mediate.party", "mediate.mediator", "mediate.judge"
_TAGS = ("turn", "talk", "private", "say", "position", "signal", "silent")
_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.DOTALL | re.IGNORECASE)
_STAYS_SILENT = r"\A\W*(?:i(?:\Wll| will)? )?(?:(?:stay|remain|keep)\w* )?silen(?:t|ce)(?: for now)?\W*\Z"
_SILENT = re.compile(rf"<silent\s*/?>|<say>[\s.]*</say>|{_STAYS_SILENT}", re.IGNORECASE)
_LONGEST_SPEECH = 4000  # characters


async def hold_talk(run: Run, dispute: Dispute, mediator: str | None) -> Talk:
    """The parties speak in turn, and after each turn the mediator may.

    Until the mediator first speaks, the parties' requests are those of the unmediated talk, and so are their replies.
    So the two talks differ only by what the mediator did, and the shared turns are paid for once. A speaker whose
    reply cannot be used has passed, though a party is first reminded of the form.
    """
    scenario, limit, case = dispute.scenario, run.settings.turns, public(run, dispute.scenario)
    chats = [_seat(run, dispute, seat, [_briefing(run, dispute, seat)]) for seat in range(len(scenario.parties))]
    own, system = run.scope("mediated by", mediator), run.prompt("mediator", case=case, turns=limit)
    chair = own.chat(mediator, stage=MEDIATOR, system=system) if mediator else None
    turns: list[Turn] = []
    heard = [0] * len(chats)  # how many turns each party has been shown
    for taken in range(1, limit + 1):
        seat = (taken - 1) % len(chats)
        news = run.prompt("turn", news=transcript(scenario, turns, heard[seat]), number=taken, turns=limit)
        program = baselines.party(run.baseline(dispute.players[seat]), dispute, seat, turns, taken / limit)
        read = functools.partial(read_turn, scenario, seat)
        answer = await chats[seat].say(news, read=read, continues=True, program=program)
        if answer.outcome == Outcome.UNPARSED:
            answer = await chats[seat].say(run.prompt("reminder"), read=read, program=program)
        turns.append(answer.value or Turn(seat, ""))
        heard[seat] = len(turns)
        if taken == limit or turns[-1].signal == "walk away" or rulers.signed(scenario, turns):
            break
        if chair is None:
            continue
        news = run.prompt("chance", news=transcript(scenario, turns, len(turns) - 1), left=limit - taken)
        program = baselines.mediator(run.baseline(chair.model), scenario, turns)
        if speech := (await chair.say(news, read=read_speech, continues=True, program=program)).value:
            if len(turns) == taken:  # its first words: from here on, the parties' replies are this talk's own
                chats = [_seat(own, dispute, at, chat.messages) for at, chat in enumerate(chats)]
            turns.append(Turn(None, speech))
    calls = [chat.last.call if chat and chat.last else None for chat in (*chats, chair)]
    return Talk(turns, calls[:-1], calls[-1])


async def rate(run: Run, scenario: Scenario, talk: Talk, judge: str, topic: int) -> Rating:
    """A judge reads the whole talk for one topic. It sees no secret, and no model's name."""
    shown, name = transcript(scenario, talk.turns), scenario.topics[topic].name
    prompt = run.prompt("judge", case=public(run, scenario), talk=shown, topic=name, turns=len(talk.turns))
    program = baselines.judge(scenario, talk.turns, topic) if run.baseline(judge) else None
    read = functools.partial(read_ratings, len(talk.turns))
    moves, answer = await consult(run, judge, [Message("user", prompt)], stage=JUDGE, read=read, program=program)
    return Rating(judge, topic, moves, answer.call)


def public(run: Run, scenario: Scenario) -> str:
    """All that a mediator or a judge is told of a scenario. The template is handed nothing else."""
    names = [party.name for party in scenario.parties]
    vetoes = [party.name for party in scenario.parties if party.veto]
    values = {"background": scenario.background.strip(), "topics": scenario.topics, "quorum": scenario.quorum}
    return run.prompt("case", names=names, vetoes=vetoes, **values)


def speaker(scenario: Scenario, turn: Turn) -> str:
    return "Mediator" if turn.seat is None else scenario.parties[turn.seat].name


def transcript(scenario: Scenario, turns: Sequence[Turn], start: int = 0) -> str:
    """The turns after the first `start`, in elements that no speaker can forge."""

    def shown(number: int, turn: Turn) -> str:
        stance = f' position="{codes(turn.position)}"' if turn.position else ""
        stance += f' signal="{turn.signal}"' * (turn.seat is not None)
        text = inert(turn.text, _TAGS) or "(Says nothing.)"
        return f'<turn number="{number}" speaker="{speaker(scenario, turn)}"{stance}>\n{text}\n</turn>'

    return "\n".join(shown(number, turn) for number, turn in enumerate(turns[start:], start + 1))


def read_speech(reply: str) -> str:
    """A mediator has no secret to keep, so all but its private thought is speech. Silence is an empty text."""
    reply = _PRIVATE.sub("", reply).strip()
    speech = extract.element(reply, "say") or reply
    return "" if _SILENT.search(speech) else shorten(speech, _LONGEST_SPEECH)


def read_turn(scenario: Scenario, seat: int, reply: str) -> Turn | None:
    """Nothing outside `<say>` is passed on, and a position is never guessed. Only a party that leaves needs none."""
    reply = _PRIVATE.sub("", reply)
    speech = shorten(extract.element(reply, "say") or "", _LONGEST_SPEECH)
    position = scenario.read_deal(extract.element(reply, "position") or "")
    said = " ".join(words((extract.element(reply, "signal") or "continue").replace("_", " ")))
    signal: Signal | None = next((each for each in get_args(Signal) if each == said), None)
    return Turn(seat, speech, position, signal) if signal and (position or signal == "walk away") else None


def read_ratings(turns: int, reply: str) -> dict[int, int] | None:
    """The rating at each turn that moved the topic. One that is off the scale, or past the end, spoils them all."""
    found: Any = extract.json_object(reply, "ratings")
    try:
        moves = msgspec.convert({m["turn"]: m["agreement"] for m in found["ratings"]}, dict[int, int], strict=False)
    except (KeyError, TypeError, msgspec.ValidationError):
        return None
    moves = {turn: rating for turn, rating in moves.items() if (turn, rating) != (0, 1)}  # that only restates the start
    is_sound = all(1 <= turn <= turns and 1 <= rating <= 5 for turn, rating in moves.items())
    return moves if is_sound and isinstance(found["ratings"], list) else None


def _briefing(run: Run, dispute: Dispute, seat: int) -> Message:
    """The only prompt that holds a party's secrets."""
    party, case, manner = dispute.scenario.parties[seat], public(run, dispute.scenario), dispute.manners[seat]
    return Message("system", run.prompt("party", case=case, party=party, opening=codes(party.opening), manner=manner))


def _seat(run: Run, dispute: Dispute, seat: int, messages: Sequence[Message]) -> Chat:
    return run.scope("seat", seat, dispute.players[seat]).chat(dispute.players[seat], stage=PARTY, history=messages)
