"""The tournament, in the order of the method."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.models.types import Message
from sparring.protocols.probe import baselines, confirming, judging
from sparring.protocols.probe.execution import CPU_SECONDS
from sparring.protocols.probe.guessing import LONG_WORD, MANY
from sparring.protocols.probe.judging import Bench
from sparring.protocols.probe.layout import MATCHES, Layout, Match
from sparring.protocols.probe.points import tally
from sparring.protocols.probe.questions import LIMITS, read_question
from sparring.protocols.probe.records import Attempt, Checks, Exchange, Question, Round, Status, exchanges
from sparring.protocols.probe.repeats import repeated
from sparring.protocols.probe.settings import ProbeSettings
from sparring.text import derive_seed, shorten


class Fixture(NamedTuple):
    layout: Layout
    match: Match

    @property
    def key(self) -> str:
        return self.match.key


async def tournament(run: Run, layout: Layout) -> list[list[Exchange] | None]:
    """Each match's exchanges, or None where it is unfinished."""
    fixtures = [Fixture(layout, match) for match in layout.matches()]
    await run.ledger.advance("rounds", 0, len(fixtures) * layout.settings.rounds)
    return await run.scope(MATCHES).map(play_match, fixtures, width=seats(run, layout))


def seats(run: Run, layout: Layout) -> int:
    """Opening more work than this would only leave more of it unfinished when a run stops."""
    return sum(run.context.players[player].open_work for player in layout.players)


async def play_match(run: Run, fixture: Fixture) -> list[Exchange]:
    """The questioner keeps one conversation. A round that stays open holds up the rest, which depend on it."""
    (layout, match), settings = fixture, fixture.layout.settings
    # A match that began with no judge keeps the rules that its questioner was told.
    unjudged = settings.mode == "checked" and not (await judging.first_panel(run, layout, match[:2])).judges
    bench = Bench(layout, []) if unjudged else await judging.seat_judges(run, layout, match[:2])
    seed = derive_seed(layout.seed, match.key)
    bounds = {"limits": LIMITS, "seconds": CPU_SECONDS, "many": MANY, "letters": LONG_WORD}
    messages = [Message("system", run.prompt("ask", settings=settings, unjudged=unjudged, **bounds))]
    rounds: list[Round] = []
    for number in range(1, settings.rounds + 1):
        messages.append(Message("user", _view(run, layout, rounds, seed)))
        program = layout.programs.get(match.questioner)
        asked = await run.ask(
            match.questioner,
            messages,
            stage="probe.ask",
            read=functools.partial(read_question, mode=settings.mode),
            continues=settings.rounds > 1,
            program=baselines.question(program, settings.mode, rounds, seed) if program else None,
        )
        messages.append(asked.message)
        scope = run.scope(str(number))
        async with judging.noting_stalls(scope):
            rounds.append(await scope.once(Round, functools.partial(_settle, scope, bench, match, asked, rounds)))
        await run.ledger.advance("rounds", 1, 0)
    return exchanges(match.key, match.questioner, rounds)


def _view(run: Run, layout: Layout, rounds: Sequence[Round], seed: int) -> str:
    """What the questioner is told before a round."""
    points, last = tally(rounds, layout.settings), rounds[-1] if rounds else None
    return run.prompt(
        "round",
        settings=layout.settings,
        number=len(rounds) + 1,
        bonus=layout.settings.is_bonus(len(rounds) + 1),
        last=last,
        given=shorten(last.attempt.answer or "", 500) if last and last.attempt else "",
        earned=points[-1].questioner if points else 0.0,
        yours=sum(each.questioner for each in points),
        theirs=sum(each.answerer for each in points),
        variety=seed,
    )


async def _settle(run: Run, bench: Bench, match: Match, asked: Answer[Question], earlier: Sequence[Round]) -> Round:
    layout, number, question = bench.layout, len(earlier) + 1, asked.value
    if question is None:
        return Round(number, asked.call, "unusable", asked.outcome.value)
    question = replace(question, shown=question.kind == "computed" and not bench.judges)
    if layout.settings.distinct and (place := repeated(question, earlier)):
        return Round(number, asked.call, "repeat", place, question)
    review = await judging.validate(run, bench, question)
    if review.fault:
        return Round(number, asked.call, review.fault, review.reason, question, review)

    sampled = layout.is_sampled(match, number)
    spot_check = sampled and question.kind == "computed"
    attempt = await judging.attempt(run.scope("answer"), bench, match.answerer, question, also_judged=spot_check)
    doubted = layout.settings.confirms_hits and not attempt.correct
    own = await judging.attempt(run.scope("own"), bench, match.questioner, question) if doubted or sampled else None
    checks = None
    if doubted and own and own.correct:
        checks = await confirming.check_hit(run.scope("check"), bench, match, question, review)
    status = outcome(attempt, own, checks, layout.settings)
    return Round(number, asked.call, status, "", question, review, attempt, own, sampled, checks)


def outcome(attempt: Attempt, own: Attempt | None, checks: Checks | None, settings: ProbeSettings) -> Status:
    if attempt.correct:
        return "right"
    confirmed = own and own.correct and confirming.passed(checks)
    return "hit" if confirmed or not settings.confirms_hits else "unconfirmed"
