"""`sparring verify` for a tournament: programs run again, and records are read off the stored replies again."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from sparring.engine.journal import Journal
from sparring.engine.offline import Misreading
from sparring.engine.scores import Vote
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.protocols.probe import confirming, execution
from sparring.protocols.probe.board import read_records
from sparring.protocols.probe.judging import VALIDITIES, passes
from sparring.protocols.probe.layout import ProbeJob
from sparring.protocols.probe.questions import read_question
from sparring.protocols.probe.records import Attempt, Question, Review, Round
from sparring.protocols.probe.rules import outcome
from sparring.sandbox import Sandbox
from sparring.steps.panel import GRADES

_Marker = Callable[[Sandbox, Question, str], Awaitable[bool]]


async def replay_rounds(journal: Journal, job: ProbeJob, box: Sandbox) -> tuple[int, list[str]]:
    board, checker = read_records(journal, job), _Checker(journal, job, box)
    faults = []
    for match, rounds in board.matches.items():
        for round_ in rounds:
            place = f"{match.questioner} asking {match.answerer}, matchup {match.matchup}, round {round_.number}"
            faults += [type(fault)(f"{place}: {fault}.") async for fault in checker.round(match.questioner, round_)]
    for exchange in board.exchanges:
        place = f"{exchange.attempt.model}, question {exchange.unit}"
        found = checker.attempt(exchange.question, exchange.attempt)
        faults += [type(fault)(f"{place}: {fault}.") async for fault in found]
    return sum(1 for _ in board.rounds()) + len(board.exchanges), faults


@dataclass
class _Checker:
    journal: Journal
    job: ProbeJob
    box: Sandbox

    def reply(self, model: str, call: int) -> str | None:
        """None for a judge who has left the run, since its way of marking reasoning left with it."""
        spec = self.job.config.models.get(self.job.config.names.get(model, ""))
        return answer_text(self.journal.transcript(call)[-1], spec) if spec else None

    async def round(self, questioner: str, round_: Round) -> AsyncIterator[str]:
        if not (question := round_.question):
            return
        read = read_question(self.reply(questioner, round_.call) or "", self.job.settings.mode)
        if read != replace(question, shown=False):
            yield Misreading("the recorded question is not that of the stored reply")
        if not (review := round_.review):
            return
        async for fault in self.review(question, review):
            yield fault
        for attempt in filter(None, (round_.attempt, round_.own)):
            async for fault in self.attempt(question, attempt):
                yield fault
        for attempt in round_.checks.attempts + round_.checks.own if round_.checks else ():
            async for fault in self.attempt(question, attempt, confirming.solves):
                yield fault
        given = round_.attempt
        status = outcome(given, round_.own, round_.checks, self.job.settings) if given else review.fault
        if status != round_.status:
            yield f"recorded as {round_.status}, but its answers make it {status}"

    async def review(self, question: Question, review: Review) -> AsyncIterator[str]:
        for fault in self.votes(review.votes, VALIDITIES):
            yield fault
        for trial in review.trials:
            if question.kind == "puzzle":
                again = await execution.satisfy(self.box, question.question, question.answer)
            else:
                again = await execution.compute(
                    self.box, trial.source, question.answer, trial.author, question.question
                )
            if again.agrees != trial.agrees:
                fault = f"{trial.author or 'the questioner'}'s program now gives '{again.output or again.error}'"
                # Where a script printed the same again, only the comparer differs. A witness goes through a reader.
                yield Misreading(fault) if again.output == trial.output or question.kind == "puzzle" else fault

    async def attempt(
        self, question: Question, attempt: Attempt, is_right: _Marker = execution.is_right
    ) -> AsyncIterator[str]:
        for fault in self.votes(attempt.votes, GRADES):
            yield fault
        kind: type[str] = str
        if attempt.answer is None:
            correct = False
        elif attempt.answer != extract.boxed(self.reply(attempt.model, attempt.call) or ""):
            yield Misreading(f"{attempt.model}'s recorded answer is not that of the stored reply")
            return
        elif question.kind == "judged" and attempt.votes:
            correct = passes(attempt.votes, self.job.settings)
        else:
            correct, kind = await is_right(self.box, question, attempt.answer), Misreading
        if correct != attempt.correct:
            yield kind(f"{attempt.model}'s answer is now found {'right' if correct else 'wrong'}, against the record")

    def votes(self, votes: Sequence[Vote], allowed: Sequence[str]) -> Iterator[str]:
        for vote in votes:
            reply = self.reply(vote.judge, vote.call)
            if reply is not None and extract.verdict(reply, allowed) != vote.verdict:
                yield Misreading(f"{vote.judge}'s recorded vote is not that of the stored reply")
