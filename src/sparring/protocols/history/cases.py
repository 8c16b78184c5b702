"""The evidence of a history run: each attempt, and each judge's vote on one."""

import itertools
from collections.abc import Iterator

from sparring.protocols.history.layout import JUDGE_AUDIT, SAMPLES, HistoryResults
from sparring.protocols.history.records import Evidence
from sparring.protocols.history.samples import Sample
from sparring.report.evidence import Case, Pane
from sparring.results.cases import case_of, vote_panes
from sparring.results.judge_cards import spot_check_cases
from sparring.results.tables import spaced


def cases(results: HistoryResults) -> Iterator[Case]:
    """One log is in memory at a time."""
    votes = {(score.scope, score.call): score for score in results.where("vote")}
    attempts = sorted(results.records(Evidence), key=lambda each: (each.score.tags["tier"], each.attempt.sample))
    for key, group in itertools.groupby(attempts, lambda each: each.attempt.sample):
        if not (sample := results.journal.record(Sample, (SAMPLES, key))):
            continue
        task = [Pane("Question", text=sample.question.strip()), Pane("Checklist", text="\n".join(sample.checklist))]
        for each in group:
            score, outcome, place = each.score, each.score.tags["outcome"], "/".join(each.score.scope)
            result, judges = Pane("Result", text=_result(sample, each), verdict=outcome), vote_panes(results, score)
            size = f"level {sample.level}" if sample.level else f"tier {sample.tier}"
            title = f"{score.model} on {sample.id}, {size}, try {each.attempt.repeat + 1}: {outcome}"
            panes = [result, *task, Pane("The conversation", score.call, verdict=outcome), *judges]
            yield case_of(results, score, title, panes, place, sample.id)
            for pane in judges:
                vote = votes[score.scope, pane.call]
                answer = f"an answer of {score.model} that is {vote.tags['by_value']} by value"
                title = f"{vote.model} votes {pane.verdict} on {answer}"
                yield case_of(results, vote, title, [result, pane], f"{place}/vote/{vote.model}")
    yield from spot_check_cases(results, JUDGE_AUDIT)


def _result(sample: Sample, evidence: Evidence) -> str:
    tags, cause = evidence.score.tags, evidence.cause
    said = f"Gold answer: {sample.answer}\nIts answer: {evidence.attempt.given or 'none (' + tags['outcome'] + ')'}"
    if "failure" not in tags:
        return said
    if cause and cause.mistake:
        record = f" at record {cause.record:,}" * bool(cause.record)
        why = f"Replaying the log with the mistake '{spaced(cause.mistake)}'{record} gives this very answer."
    else:
        why = "The judges named it." if tags["classed_by"] == "checklist" else "No known mistake gives this answer."
    return f"{said}\nClass of failure: {tags['failure']}. {why}"
