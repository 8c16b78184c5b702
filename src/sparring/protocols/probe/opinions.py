"""Second opinions on a finished run: the judges under audit, and a corpus's counts. Neither changes a score."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from sparring.engine.run import Run
from sparring.grading.corpus.grades import BUCKETS, CAVEAT, Grade, grade_answer
from sparring.grading.corpus.index import open_index
from sparring.protocols.probe import baselines
from sparring.protocols.probe.layout import JUDGE_AUDIT, Layout, ProbeResults
from sparring.protocols.probe.records import Sources
from sparring.protocols.probe.scores import Exchange
from sparring.stats.rates import rate
from sparring.steps.marking import grading_prompt
from sparring.steps.questions import Question
from sparring.steps.spot_check import Case, spot_check
from sparring.text import derive_seed, fingerprint


class Audited(msgspec.Struct):
    questions: list[Question]


class Counts(msgspec.Struct):
    """The corpus on a gold answer, and on the one that was given."""

    gold: Grade
    given: Grade


class _Counted(NamedTuple):
    exchange: Exchange
    gold: int
    given: int | None


async def audit_judges(run: Run, layout: Layout, exchanges: Sequence[Exchange]) -> None:
    """Questions that judges really decided come first."""
    size, scope = layout.settings.audit_judges, run.scope(JUDGE_AUDIT)
    questions = {e.question.key: e.question for e in exchanges if e.question.kind != "puzzle"}
    ordered = sorted(questions.values(), key=lambda q: (q.kind != "judged", derive_seed(layout.seed, q.key)))
    audited = await scope.freeze(Audited(ordered[:size]), str(size))
    cases = [Case(question.key, question.answer, True, question) for question in audited.questions]
    await spot_check(scope, layout.judges, "probe.grade", cases, grading_prompt, _scripted_grade)


def _scripted_grade(_run: Run, _judge: str, question: Question, answer: str) -> str:
    return baselines.grade(question, answer)


async def count_in_corpus(run: Run, sources: Sources, exchanges: Sequence[Exchange]) -> None:
    """Reading or verifying a run must not need the corpus, which may have gone."""
    scope = run.scope("corpus", sources.corpus_version)
    with open_index(sources.corpus or "") if run.live else contextlib.nullcontext() as index:

        async def count(question: Question, given: str) -> Counts:
            assert index is not None
            return Counts(*(grade_answer(index, question.question, answer) for answer in (question.answer, given)))

        for each in (each for each in exchanges if each.question.kind == "judged"):
            key = fingerprint(each.question.key, each.attempt.answer)
            made = functools.partial(count, each.question, each.attempt.answer or "")
            counts = await run.unless_missing(scope.once(Counts, made, key, verify=False))
            if counts and counts.gold.count is not None:
                run.note(_Counted(each, counts.gold.count, counts.given.count))


def corpus_opinion(results: ProbeResults) -> dict[str, Any]:
    """`doubted` are the misses where the corpus has never seen the gold answer, and often the given one."""
    counted = results.records(_Counted)
    misses = [(e, gold, given) for e, gold, given in counted if not e.attempt.correct and given is not None]
    return {
        "anchor": "corpus",
        "caveat": CAVEAT,
        "judged": sum(exchange.question.kind == "judged" for exchange in results.records(Exchange)),
        "counted": len(counted),
        "gold_attested": rate([bool(each.gold)] for each in counted),
        "sides_with_judges": rate([gold > given] for _, gold, given in misses if given != gold),
        "doubted": [
            {"question": e.question.question, "answer": e.question.answer, "given": e.attempt.answer, "count": given}
            for e, gold, given in misses
            if not gold and given >= BUCKETS[2].least
        ],
    }
