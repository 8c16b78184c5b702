"""Second opinions on a finished run: the judges under audit, and a corpus's counts. Neither changes a score."""

import functools
from collections.abc import Sequence
from typing import Any

import msgspec

from sparring.engine.journal import Journal
from sparring.engine.run import Run
from sparring.grading.corpus.grades import BUCKETS, CAVEAT, Grade, grade_answer
from sparring.grading.corpus.index import open_index
from sparring.protocols.probe import baselines
from sparring.protocols.probe.judging import grading_prompt
from sparring.protocols.probe.layout import Layout
from sparring.protocols.probe.records import Exchange, Question, Sources
from sparring.stats.rates import rate
from sparring.steps.spot_check import Case, spot_check
from sparring.text import derive_seed, fingerprint

JUDGE_AUDIT, _CORPUS = "judge audit", "corpus"


class Audited(msgspec.Struct):
    questions: list[Question]


class Counts(msgspec.Struct):
    """The corpus on a gold answer, and on the one that was given."""

    gold: Grade
    given: Grade


async def audit_judges(run: Run, layout: Layout, exchanges: Sequence[Exchange]) -> bool:
    """Questions that judges really decided come first."""
    size, scope = layout.settings.audit_judges, run.scope(JUDGE_AUDIT)
    questions = {e.question.key: e.question for e in exchanges if e.question.kind != "puzzle"}
    ordered = sorted(questions.values(), key=lambda q: (q.kind != "judged", derive_seed(layout.seed, q.key)))
    audited = await scope.freeze(Audited(ordered[:size]), str(size))
    cases = [Case(question.key, question.answer, True, question) for question in audited.questions]
    return await spot_check(scope, layout.judges, "probe.grade", cases, grading_prompt, _scripted_grade)


def _scripted_grade(_run: Run, _judge: str, question: Question, answer: str) -> str:
    return baselines.grade(question, answer)


def _judged(exchanges: Sequence[Exchange]) -> list[tuple[str, Exchange]]:
    return [(fingerprint(e.question.key, e.attempt.answer), e) for e in exchanges if e.question.kind == "judged"]


async def count_in_corpus(run: Run, sources: Sources, exchanges: Sequence[Exchange]) -> None:
    with open_index(sources.corpus or "") as index:

        async def count(exchange: Exchange) -> Counts:
            answers = (exchange.question.answer, exchange.attempt.answer or "")
            return Counts(*(grade_answer(index, exchange.question.question, answer) for answer in answers))

        for key, exchange in _judged(exchanges):
            await run.scope(_CORPUS, sources.corpus_version).once(Counts, functools.partial(count, exchange), key)


def corpus_opinion(journal: Journal, sources: Sources, exchanges: Sequence[Exchange]) -> dict[str, Any]:
    """`doubted` are the misses where the corpus has never seen the gold answer, and often the given one."""
    scope, judged = (_CORPUS, sources.corpus_version), _judged(exchanges)
    counted = [(e, counts) for key, e in judged if (counts := journal.record(Counts, scope, key))]
    golds = [(e, c) for e, c in counted if c.gold.count is not None]
    misses = [(e, c.gold.count or 0, c.given.count) for e, c in golds if not e.attempt.correct]
    differing = [(e, gold, given) for e, gold, given in misses if given is not None and given != gold]
    return {
        "anchor": "corpus",
        "caveat": CAVEAT,
        "judged": len(judged),
        "counted": len(golds),
        "gold_attested": rate([bool(c.gold.count)] for _, c in golds),
        "sides_with_judges": rate([gold > given] for _, gold, given in differing),
        "doubted": [
            {"question": e.question.question, "answer": e.question.answer, "given": e.attempt.answer, "count": given}
            for e, gold, given in differing
            if not gold and given >= BUCKETS[2].least
        ],
    }
