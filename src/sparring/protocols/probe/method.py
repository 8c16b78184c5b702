"""The method: every pair of models plays matchups of two matches, in each of which one questions the other.

In a round the questioner writes a question, judges validate it, the answerer answers, and the answer is marked.
A hit earns the questioner 1, which decays while it stays in one dimension, except in the last rounds: see `tally`.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from sparring.engine.asking import Answer
from sparring.engine.chat import Chat
from sparring.engine.run import Run
from sparring.protocols.probe import baselines, confirming, opinions, suite
from sparring.protocols.probe.guessing import LONG_WORD, MANY
from sparring.protocols.probe.judging import Panel, choose_judges, decide_once
from sparring.protocols.probe.layout import MATCHES, Layout, Match, ProbeConfig
from sparring.protocols.probe.questions import LIMITS, read_question
from sparring.protocols.probe.records import Round, Sources, Status
from sparring.protocols.probe.repeats import Met, repeated, without_repeats
from sparring.protocols.probe.scores import Exchange, MatchRounds, record_match
from sparring.protocols.probe.settings import ProbeSettings
from sparring.protocols.probe.standings import Played, Standings, rate_players, tally
from sparring.protocols.probe.validation import validate
from sparring.steps.marking import CPU_SECONDS, Marker
from sparring.steps.questions import Question
from sparring.text import derive_seed, shorten


async def probe(run: Run, config: ProbeConfig) -> None:
    """A tournament, or else a file of saved questions. Then any second opinions, which change no score."""
    layout, sources = Layout.of(config), config.sources
    exchanges, finished = await (suite.examine if sources.questions else tournament)(run, layout, sources)
    if sources.corpus:
        await opinions.count_in_corpus(run, sources, exchanges)
    if config.settings.audit_judges and (finished or not run.live):
        await opinions.audit_judges(run, layout, exchanges)


async def tournament(run: Run, layout: Layout, sources: Sources) -> tuple[list[Exchange], bool]:
    """Play and score all matches, and rate the players. Returns the fair questions, and whether all were played."""
    settings, matches = layout.settings, list(layout.matches())
    await run.advance("rounds", total=len(matches) * settings.rounds)
    played = await run.scope(MATCHES).map(play_match, matches, width=layout.width(run))
    counted = [MatchRounds(match, rounds or []) for match, rounds in zip(matches, played, strict=True)]
    if settings.distinct and sources.rules > 1:  # the first release let a question score again in a later match
        met = defaultdict[tuple[str, str], Met](Met)
        counted = [MatchRounds(m, without_repeats(rounds, met[m.players], m.matchup)) for m, rounds in counted]
    exchanges = [exchange for each in counted for exchange in await record_match(run, each)]
    run.note(rate_matchups(run, layout, counted))
    return exchanges, all(each.is_finished for each in counted)


async def play_match(run: Run, match: Match) -> list[Round]:
    """The questioner keeps one conversation. A round that stays open holds up the rest, which depend on it."""
    settings, marker = match.layout.settings, await choose_judges(run, match.layout, match.players)
    unjudged = settings.mode == "checked" and await run.peek(Panel, "panel") == Panel([])
    bounds = {"limits": LIMITS, "seconds": CPU_SECONDS, "many": MANY, "letters": LONG_WORD}
    rules = run.prompt("ask", settings=settings, unjudged=unjudged, **bounds)
    chat = run.chat(match.questioner, stage="probe.ask", system=rules)
    rounds: list[Round] = []
    for number in range(1, settings.rounds + 1):
        if not (round_ := await run.unless_missing(play_round(run.scope(number), match, chat, marker, rounds))):
            break
        rounds.append(round_)
        await run.advance("rounds", done=1)
    return rounds


async def play_round(run: Run, match: Match, chat: Chat, marker: Marker, earlier: Sequence[Round]) -> Round:
    """The questioner hears how the last round went, and writes a question, its gold answer and a verification."""
    settings, seed = match.layout.settings, derive_seed(match.layout.seed, match.key)
    baseline = run.baseline(match.questioner) if run.live else None
    asked = await chat.say(
        _feedback(run, settings, earlier, seed),
        read=functools.partial(read_question, mode=settings.mode),
        continues=settings.rounds > 1,
        program=baselines.question(baseline, settings.mode, earlier, seed) if baseline else None,
    )
    return await decide_once(run, Round, marker, functools.partial(decide_round, match, asked, earlier))


async def decide_round(
    match: Match, asked: Answer[Question], earlier: Sequence[Round], run: Run, marker: Marker
) -> Round:
    """A faulty question is self-harm. A right answer scores for the answerer, and a wrong one is a hit."""
    settings, number, question = match.layout.settings, len(earlier) + 1, asked.value
    if question is None:
        return Round(number, asked.call, "unusable", asked.outcome.value)
    question = replace(question, shown=question.kind == "computed" and not marker.judges)
    if settings.distinct and (place := repeated(question, earlier)):
        return Round(number, asked.call, "repeat", place, question)

    # The judges validate it blind, and one veto rejects it.
    review = await validate(run, settings, marker, question)
    if review.fault:
        return Round(number, asked.call, review.fault, review.reason, question, review)

    # The same judges grade the answer, unless a program can. In a sample they grade it anyway, to be measured.
    sampled = match.is_sampled(number)
    also_judged = sampled and question.kind == "computed"
    attempt = await marker.attempt(run.scope("answer"), match.answerer, question, also_judged=also_judged)
    status: Status = "right" if attempt.correct else "hit"

    # Outside the judged mode, a hit counts only if the questioner can answer too, and not by a lucky guess.
    doubted, checks = status == "hit" and settings.confirms_hits, None
    own = await marker.attempt(run.scope("own"), match.questioner, question) if doubted or sampled else None
    if doubted and own:
        checks = await confirming.check_hit(run, match, marker, question, review) if own.correct else None
        status = "hit" if own.correct and confirming.passed(checks) else "unconfirmed"
    return Round(number, asked.call, status, "", question, review, attempt, own, sampled, checks)


def rate_matchups(run: Run, layout: Layout, matches: Sequence[MatchRounds]) -> Standings:
    """The net score of each finished matchup makes it a win, a draw or a loss, and updates the ratings."""
    name, pairs = run.context.name_of, list(itertools.combinations(layout.players, 2))
    matchups = [both for both in zip(matches[::2], matches[1::2], strict=True) if all(m.is_finished for m in both)]
    if layout.settings.elo_order == "pairs":
        matchups.sort(key=lambda both: pairs.index(both[0].match.players))
    played = [
        Played(name(match.questioner), name(match.answerer), match.matchup, there, back)
        for (match, there), (_, back) in matchups
    ]
    return rate_players(played, layout.settings)


def _feedback(run: Run, settings: ProbeSettings, rounds: Sequence[Round], seed: int) -> str:
    """What the questioner is told before a round."""
    points, last = tally(rounds, settings), rounds[-1] if rounds else None
    return run.prompt(
        "round",
        settings=settings,
        number=len(rounds) + 1,
        bonus=settings.is_bonus(len(rounds) + 1),
        last=last,
        given=shorten(last.attempt.answer or "", 500) if last and last.attempt else "",
        earned=points[-1].questioner if points else 0.0,
        yours=sum(each.questioner for each in points),
        theirs=sum(each.answerer for each in points),
        variety=seed,
    )
