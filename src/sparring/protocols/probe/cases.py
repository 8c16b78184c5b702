"""The evidence of peer probing: each round, each answer to a saved question, and each judge's vote."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversations
from sparring.engine.scores import Vote
from sparring.protocols.probe.board import Board, read_board
from sparring.protocols.probe.layout import SUITE, Match, ProbeJob
from sparring.protocols.probe.opinions import JUDGE_AUDIT
from sparring.protocols.probe.points import Points, tally
from sparring.protocols.probe.records import Attempt, Exchange, Question, Round, Sources, Status, Trial
from sparring.report.evidence import Case, Pane, Where
from sparring.results.judge_cards import spot_check_cases
from sparring.results.results import Results
from sparring.results.tables import spaced, yes_no
from sparring.text import shorten

_GIST = 80  # characters of a question in a title
_TOLD: dict[Status, str] = {
    "right": "{answerer} answered correctly.",
    "hit": "{answerer} was wrong, which is a hit for {questioner}.",
    "unconfirmed": "{answerer} was wrong, but so was {questioner} on its own question, so there is no hit.",
    "invalid": "A judge vetoed the question.",
    "refuted": "The question failed a program's check.",
    "repeat": "The question repeats an earlier one.",
    "unusable": "The reply of {questioner} held no question.",
}
_TITLES = {
    "probe.validate": "Judge {} checks the question",
    "probe.program": "Judge {} writes a program",
    "probe.answer": "{} answers, which does not count",
}
_UNCHECKED = "{answerer} was wrong, but further answers did not rule out a lucky guess, so there is no hit."


def pair_of(first: str, second: str) -> str:
    return " and ".join(sorted((first, second)))


def rounds_of(match: Match, names: Mapping[str, str]) -> Where:
    who = {"model": names[match.answerer], "questioner": names[match.questioner]}
    return {"kind": "round", **who, "matchup": str(match.matchup)}


def cases(journal: Journal, job: ProbeJob) -> Iterator[Case]:
    talks, names = Conversations(journal), job.config.names
    return iter(_Clerk(read_board(journal, job), talks, names, job.sources).cases(journal, job))


class _Clerk:
    def __init__(self, board: Board, talks: Conversations, names: Mapping[str, str], sources: Sources) -> None:
        self.board, self.talks, self.names, self.sources = board, talks, names, sources

    def name(self, player: str) -> str:
        return self.names.get(player, player)

    def cases(self, journal: Journal, job: ProbeJob) -> Iterator[Case]:
        for match, rounds in self.board.matches.items():
            for round_, points in zip(rounds, tally(rounds, self.board.layout.settings), strict=True):
                case = self.round(match, round_, rounds[: round_.number - 1], points)
                yield case
                yield from self.round_votes(case, match, round_)
        for exchange in self.board.exchanges if self.board.suite else ():
            case = self.saved(exchange)
            yield case
            yield from self.grades(case, exchange.attempt, exchange.question, [exchange.attempt.model])
        yield from spot_check_cases(Results(journal, job, [], {}), JUDGE_AUDIT)

    def round(self, match: Match, round_: Round, earlier: Sequence[Round], points: Points) -> Case:
        questioner, answerer = self.name(match.questioner), self.name(match.answerer)
        ending = _UNCHECKED if round_.status == "unconfirmed" and round_.checks else _TOLD[round_.status]
        checks = round_.checks.attempts + round_.checks.own if round_.checks else []
        told = [
            ending.format(questioner=questioner, answerer=answerer),
            *([f"Reason: {round_.reason}"] if round_.reason else []),
            f"Points: {points.questioner:g} to {questioner}, and {points.answerer:g} to {answerer}.",
        ]
        outcome = "correct" if round_.status == "right" else round_.status
        panes = [Pane("Result", text="\n".join(told), verdict=outcome)]
        facets = {**rounds_of(match, self.names), "outcome": outcome, "pair": pair_of(questioner, answerer)}
        facets |= {"round": str(round_.number), "fair": yes_no(round_.status in ("right", "hit"))}
        title = f"{questioner} asks {answerer}, matchup {match.matchup}, round {round_.number}"
        if question := round_.question:
            facets["question"] = question.key
            title += f": {_gist(question)}"
            panes += _question(question, round_.attempt)
            panes += [self.answer(attempt) for attempt in (round_.attempt, round_.own, *checks) if attempt]
            panes += [self.trial(trial) for trial in (round_.review.trials if round_.review else ())]
        votes = [v for each in (round_.review, round_.attempt, round_.own, *checks) if each for v in each.votes]
        panes += self.judges(match.scope(round_.number), votes, panes)
        panes.append(Pane(f"{questioner} writes the question", round_.call))
        return Case("/".join(match.scope(round_.number)), title, facets | self.tactics(round_, earlier), panes)

    def tactics(self, round_: Round, earlier: Sequence[Round]) -> dict[str, str]:
        """The facets on which the measures of a questioner's behaviour rest."""
        weak = {each.dimension for each in earlier if each.status == "hit"}
        facets = {"after a first hit": yes_no(weak)}
        if round_.own and round_.sampled:
            facets |= {"own question sampled": "yes", "own answer": "right" if round_.own.correct else "wrong"}
        if round_.dimension:
            facets["dimension"] = round_.dimension
            if earlier and earlier[-1].status in ("hit", "right"):
                facets |= {"follows": earlier[-1].status, "stays": yes_no(earlier[-1].dimension == round_.dimension)}
            if self.board.layout.settings.is_bonus(round_.number):
                facets |= {"bonus": "yes", "aimed": yes_no(round_.dimension in weak)}
        return facets

    def saved(self, exchange: Exchange) -> Case:
        question, attempt = exchange.question, exchange.attempt
        scope, name = (SUITE, self.sources.scope_of(question), attempt.model), self.name(attempt.model)
        facets = {"kind": "answer", "model": name, "outcome": "correct" if attempt.correct else "wrong"}
        facets |= {"fair": "yes", "dimension": exchange.dimension, "question": question.key}
        panes = [*_question(question, attempt), self.answer(attempt)]
        title = f"{name}: {_gist(question)}"
        return Case("/".join(scope), title, facets, [*panes, *self.judges(scope, attempt.votes, panes)])

    def answer(self, attempt: Attempt) -> Pane:
        verdict = "correct" if attempt.correct else "wrong" if attempt.answer else f"wrong ({spaced(attempt.outcome)})"
        return Pane(f"{self.name(attempt.model)} answers", attempt.call, verdict=verdict)

    def trial(self, trial: Trial) -> Pane:
        title = f"A program by {self.name(trial.author)}" if trial.author else "The question's own program"
        found = "agrees with the gold answer" if trial.agrees else shorten(trial.error or f"gave {trial.output}", 200)
        return Pane(title, text=trial.source, form="code", verdict=found)

    def judges(self, scope: Sequence[str], votes: Sequence[Vote], shown: Sequence[Pane]) -> list[Pane]:
        """Every other conversation in the scope, so also the replies that held no verdict."""
        verdicts, seen = {vote.call: vote.verdict.lower() for vote in votes}, {pane.call for pane in shown}
        talks = sorted(self.talks.under(*scope), key=lambda talk: talk.stage != "probe.validate")
        return [
            Pane(
                _TITLES.get(talk.stage, "Judge {} grades an answer").format(self.name(talk.model)),
                talk.call,
                verdict=verdicts.get(talk.call) or ("" if talk.outcome == "answered" else spaced(talk.outcome)),
            )
            for talk in talks
            if talk.call not in seen
        ]

    def round_votes(self, case: Case, match: Match, round_: Round) -> Iterator[Case]:
        if round_.question and round_.review:
            involved, truth = match[:2], False if round_.status == "refuted" else None
            yield from (self.vote(case, vote, "question", truth, involved) for vote in round_.review.votes)
            for attempt in filter(None, (round_.attempt, round_.own)):
                yield from self.grades(case, attempt, round_.question, involved)

    def grades(self, case: Case, attempt: Attempt, question: Question, involved: Sequence[str]) -> Iterator[Case]:
        truth = None if question.kind == "judged" else attempt.correct
        return (self.vote(case, vote, "answer", truth, involved) for vote in attempt.votes)

    def vote(self, case: Case, vote: Vote, on: str, truth: bool | None, involved: Sequence[str]) -> Case:
        name, verdict = self.name(vote.judge), vote.verdict.lower()
        agrees = (verdict in ("valid", "correct")) == truth
        outcome = "answered" if truth is None else "correct" if agrees else "contradicted"
        facets = {"kind": "vote", "model": name, "outcome": outcome, "verdict": verdict, "vote on": on}
        facets |= {"own match": yes_no(vote.judge in involved), "executed": yes_no(truth is not None)}
        panes = [case.panes[0], Pane(f"Judge {name}", vote.call, verdict=verdict)]
        return Case(f"{case.key}/vote/{vote.call}", f"{name} finds the {on} {verdict}. {case.title}", facets, panes)


def _gist(question: Question) -> str:
    return textwrap.shorten(question.question[: 2 * _GIST], _GIST, placeholder="...")


def _question(question: Question, attempt: Attempt | None) -> Iterator[Pane]:
    given = f"\nThe answer given: {attempt.answer or f'none ({spaced(attempt.outcome)})'}" if attempt else ""
    yield Pane("Question", text=question.text, form="code" if question.kind == "puzzle" else "text")
    yield Pane("Gold answer", text=question.answer + given)
    if question.verification and question.kind == "judged":
        yield Pane("Verification", text=question.verification)
