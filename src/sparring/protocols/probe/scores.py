"""Turns rounds and answers into scores. Their tags hold all that the report's rates and the viewer's filters need."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

from sparring.engine.journal import Scope
from sparring.engine.run import Run
from sparring.engine.scores import DecidedBy, Vote
from sparring.protocols.probe.layout import Layout, Match
from sparring.protocols.probe.records import Round
from sparring.protocols.probe.standings import tally
from sparring.results.tables import yes_no
from sparring.steps.marking import Attempt
from sparring.steps.questions import Question

_FAVOURABLE = ("VALID", "CORRECT")


class MatchRounds(NamedTuple):
    """A match, with its rounds so far as they count."""

    match: Match
    rounds: Sequence[Round]

    @property
    def is_finished(self) -> bool:
        return len(self.rounds) == self.match.layout.settings.rounds


class Exchange(NamedTuple):
    """A fair question and a player's answer. A saved question has no `questioner`."""

    scope: Scope
    question: Question
    dimension: str
    attempt: Attempt
    decided_by: DecidedBy
    questioner: str | None = None


async def record_match(run: Run, played: MatchRounds) -> list[Exchange]:
    """The match is the sampling unit. A miss on what may be unanswerable says nothing against the answerer."""
    match, rounds = run.note(played)
    questioner, answerer = map(run.context.name_of, match.players)
    who = {"questioner": questioner, "pair": pair_of(questioner, answerer), "matchup": match.matchup}
    unit, exchanges = f"{questioner} asking, matchup {match.matchup}", []
    for at, (round_, points) in enumerate(zip(rounds, tally(rounds, match.layout.settings), strict=True)):
        scope, question, attempt = run.scope(*match.scope(round_.number)), round_.question, round_.attempt
        tags = who | _outcome(round_) | _tactics(round_, rounds[:at], match.layout.settings.is_bonus(round_.number))
        judged = round_.status == "invalid" or (question and attempt and question.kind == "judged")
        both: dict[str, Any] = {"tags": tags, "decided_by": "judged" if judged else "executed"}
        right, call = round_.status == "right" if tags["fair"] == "yes" else None, attempt.call if attempt else None
        await scope.score("accuracy", right, model=answerer, unit=unit, item="accuracy", call=call, **both)
        asking = {"model": questioner, "unit": match.key, "call": round_.call, **both}
        await scope.score("points", points.questioner, **asking)
        if "stays" in tags:
            await scope.score("stays", tags["stays"] == "yes", **asking)
        if question and round_.review:
            votes, truth = round_.review.votes, False if round_.status == "refuted" else None
            passed = all(vote.verdict == "VALID" for vote in votes)
            await _record_ballot(scope, "question", match.questioner, match.players, votes, passed, truth)
            for each in filter(None, (attempt, round_.own)):
                await _record_grades(scope, match.layout, question, each, match.players)
        if question and attempt and round_.dimension and right is not None:
            where = scope.place.scope
            exchanges.append(Exchange(where, question, round_.dimension, attempt, both["decided_by"], match.questioner))
    return list(map(run.note, exchanges))


async def record_saved(run: Run, layout: Layout, exchange: Exchange) -> None:
    """An answer to a saved question, which is the sampling unit."""
    scope, question, dimension, attempt, decided_by, _ = run.note(exchange)
    tags = {"outcome": "correct" if attempt.correct else "wrong", "fair": "yes"}
    await run.scope(*scope).score(
        "accuracy",
        attempt.correct,
        model=attempt.model,
        unit=question.key,
        item="accuracy",
        call=attempt.call,
        decided_by=decided_by,
        tags=tags | {"dimension": dimension, "question": question.key},
    )
    await _record_grades(run.scope(*scope), layout, question, attempt, [attempt.model])


def pair_of(first: str, second: str) -> str:
    return " and ".join(sorted((first, second)))


def _outcome(round_: Round) -> dict[str, object]:
    tags: dict[str, object] = {"outcome": outcome_of(round_.status), "ending": round_.ending, "round": round_.number}
    tags |= {"fair": yes_no(round_.status in ("right", "hit")), "put": yes_no(round_.attempt)}
    if round_.question:
        tags |= {"question": round_.question.key, "dimension": round_.dimension}
        if round_.review and round_.review.dimension:
            tags |= {"classed": "yes", "relabelled": yes_no(round_.review.dimension != round_.question.dimension)}
    if round_.own and round_.sampled:
        tags |= {"own_question_sampled": "yes", "own_answer": "right" if round_.own.correct else "wrong"}
    return tags


def outcome_of(status: str) -> str:
    """The viewer's word for a round's status."""
    return "correct" if status == "right" else status


def _tactics(round_: Round, earlier: Sequence[Round], is_bonus: bool) -> dict[str, object]:
    """Whether the questioner goes back to weak dimensions, which are those with an earlier hit in the match."""
    weak = {each.dimension for each in earlier if each.status == "hit"}
    tags: dict[str, object] = {"after_a_first_hit": yes_no(weak)}
    if round_.dimension and earlier and earlier[-1].status in ("hit", "right"):
        tags |= {"follows": earlier[-1].status, "stays": yes_no(earlier[-1].dimension == round_.dimension)}
    if round_.dimension and is_bonus:
        tags |= {"bonus": "yes", "aimed": yes_no(round_.dimension in weak), "weak_dimensions": len(weak)}
    return tags


async def _record_grades(run: Run, layout: Layout, question: Question, said: Attempt, involved: Sequence[str]) -> None:
    truth, passed = None if question.kind == "judged" else said.correct, layout.marker(()).passes(said.votes)
    await _record_ballot(run, "answer", said.model, involved, said.votes, passed, truth)


async def _record_ballot(
    run: Run, on: str, author: str, involved: Sequence[str], votes: Sequence[Vote], passed: bool, truth: bool | None
) -> None:
    """One panel's votes on `author`'s question or answer. `truth` is known only where a program decided.

    A judge's leniency is its vote less the others' on the same item, which holds the item's difficulty equal.
    """
    if not votes:
        return
    ballot: dict[str, Any] = {"model": author, "item": "/".join([*run.place.scope, on, author]), "vote_on": on}
    await run.score("panel contradicted", None if truth is None else passed != truth, votes=votes, **ballot)
    for vote in votes:
        favours, rest = vote.verdict in _FAVOURABLE, [v.verdict in _FAVOURABLE for v in votes if v is not vote]
        name = run.context.name_of(vote.judge) if vote.judge in run.context.players else vote.judge
        tags = {"judge": name, "verdict": vote.verdict.lower(), "executed": yes_no(truth is not None)}
        tags |= {"outcome": "answered" if truth is None else "correct" if favours == truth else "contradicted"}
        tags |= {"own_match": yes_no(vote.judge in involved), "own_work": yes_no(vote.judge == author)}
        leniency = favours - fmean(rest) if rest else None
        await run.score("leniency", leniency, call=vote.call, decided_by="judged", tags=tags, **ballot)
