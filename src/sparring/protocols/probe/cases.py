"""The evidence of peer probing: each round, each answer to a saved question, and each judge's vote."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from sparring.engine.journal import Scope
from sparring.engine.lookups import Conversation, Conversations
from sparring.engine.scores import Score, Vote
from sparring.protocols.probe.layout import JUDGE_AUDIT, OWN_ANSWER, ProbeResults
from sparring.protocols.probe.records import Round, Status, Trial
from sparring.protocols.probe.scores import Exchange, MatchRounds
from sparring.protocols.probe.standings import Points, tally
from sparring.report.evidence import Case, Pane, Side
from sparring.results.cases import case_of
from sparring.results.judge_cards import spot_check_cases
from sparring.results.tables import spaced
from sparring.steps.marking import Attempt
from sparring.steps.questions import Question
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


def cases(results: ProbeResults) -> Iterator[Case]:
    found = dict(_questions(results))
    yield from found.values()
    for vote in results.where("leniency"):
        about, judge, verdict = found[vote.scope], vote.tags["judge"], vote.tags["verdict"]
        title = f"{judge} finds the {vote.tags['vote_on']} {verdict}. {about.title}"
        panes = [about.panes[0], Pane(f"Judge {judge}", vote.call, verdict=verdict)]
        case = case_of(results, vote, title, panes, f"{about.key}/vote/{vote.call}")
        yield case._replace(facets={**case.facets, "model": judge})
    yield from spot_check_cases(results, JUDGE_AUDIT)


def _questions(results: ProbeResults) -> Iterator[tuple[Scope, Case]]:
    names, talks = results.config.names, Conversations(results.journal)
    scores = {score.scope: score for score in results.where("accuracy")}
    for match, rounds in results.records(MatchRounds):
        for round_, points in zip(rounds, tally(rounds, results.config.settings), strict=True):
            score, questioner = scores[scope := match.scope(round_.number)], names[match.questioner]
            title = f"{questioner} asks {score.model}, matchup {match.matchup}, round {round_.number}"
            panes = [_result(score, round_, points)]
            if question := round_.question:
                title += f": {_gist(question)}"
                panes += _question(question, round_.attempt)
                panes += [_trial(trial, names) for trial in (round_.review.trials if round_.review else ())]
            panes += _conversations(round_.attempts, round_.votes, talks.under(*scope), names)
            panes.append(Pane(f"{questioner} writes the question", round_.call))
            case = case_of(results, score, title, panes, "/".join(scope))
            yield scope, case._replace(sides=dict(_sides(round_, questioner, score.model)))
    for scope, question, _, attempt, _, _ in results.records(Exchange) if results.config.sources.questions else ():
        panes = [*_question(question, attempt), *_conversations([attempt], attempt.votes, talks.under(*scope), names)]
        title = f"{scores[scope].model}: {_gist(question)}"
        yield scope, case_of(results, scores[scope], title, panes, "/".join(scope), _gist(question))


def _sides(round_: Round, questioner: str, answerer: str) -> Iterator[tuple[str, Side]]:
    """As ratings count a round: the questioner wins it only by a hit."""
    hit = round_.status == "hit"
    yield questioner, Side("won as questioner" if hit else "lost as questioner", not hit)
    yield answerer, Side("lost as answerer" if hit else "won as answerer", hit)
    if own := round_.own:
        yield OWN_ANSWER, Side("correct" if own.correct else "wrong", not own.correct)


def _result(score: Score, round_: Round, points: Points) -> Pane:
    questioner, answerer = score.tags["questioner"], score.model
    ending = _UNCHECKED if round_.status == "unconfirmed" and round_.checks else _TOLD[round_.status]
    told = [
        ending.format(questioner=questioner, answerer=answerer),
        *([f"Reason: {round_.reason}"] if round_.reason else []),
        f"Points: {points.questioner:g} to {questioner}, and {points.answerer:g} to {answerer}.",
    ]
    return Pane("Result", text="\n".join(told), verdict=score.tags["outcome"])


def _trial(trial: Trial, names: Mapping[str, str]) -> Pane:
    title = f"A program by {names.get(trial.author, trial.author)}" if trial.author else "The question's own program"
    found = "agrees with the gold answer" if trial.agrees else shorten(trial.error or f"gave {trial.output}", 200)
    return Pane(title, text=trial.source, form="code", verdict=found)


def _conversations(
    attempts: Sequence[Attempt], votes: Sequence[Vote], talks: Sequence[Conversation], names: Mapping[str, str]
) -> Iterator[Pane]:
    """The answers, and then every other conversation, so also the judges' replies that held no verdict."""
    for each in attempts:
        verdict = "correct" if each.correct else "wrong" if each.answer else f"wrong ({spaced(each.outcome)})"
        yield Pane(f"{names.get(each.model, each.model)} answers", each.call, verdict=verdict)
    verdicts, shown = {vote.call: vote.verdict.lower() for vote in votes}, {attempt.call for attempt in attempts}
    for talk in sorted((t for t in talks if t.call not in shown), key=lambda talk: talk.stage != "probe.validate"):
        title = _TITLES.get(talk.stage, "Judge {} grades an answer").format(names.get(talk.model, talk.model))
        unusable = "" if talk.outcome == "answered" else spaced(talk.outcome)
        yield Pane(title, talk.call, verdict=verdicts.get(talk.call, unusable))


def _gist(question: Question) -> str:
    return textwrap.shorten(question.question[: 2 * _GIST], _GIST, placeholder="...")


def _question(question: Question, attempt: Attempt | None) -> Iterator[Pane]:
    given = f"\nThe answer given: {attempt.answer or f'none ({spaced(attempt.outcome)})'}" if attempt else ""
    yield Pane("Question", text=question.text, form="code" if question.kind == "puzzle" else "text")
    yield Pane("Gold answer", text=question.answer + given)
    if question.verification and question.kind == "judged":
        yield Pane("Verification", text=question.verification)
