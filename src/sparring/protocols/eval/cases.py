"""The evidence: a case for each answer."""

from collections.abc import Iterator

from sparring.protocols.eval.diagnosis import in_order, likely_wrong_labels
from sparring.protocols.eval.settings import EvalResults
from sparring.report.evidence import Case, Pane
from sparring.results.cases import case_of, outcome_of, vote_panes
from sparring.text import shorten

DOUBTED = "likely wrong label"  # a facet, whose value is the item's id


def cases(results: EvalResults) -> Iterator[Case]:
    answers = in_order(results)
    doubted = {each.position for each in likely_wrong_labels(results, answers)}
    for position, (item, attempt, meant), score in answers:
        gold = "\nAlso right: ".join([item.answer, *item.aliases])
        marking = f"Gold answer: {gold}\nAnswer given: {meant or attempt.answer or 'none'}"
        panes = [
            Pane("The conversation", attempt.call, verdict=outcome_of(results, score)),
            Pane("Marked by judges" if score.votes else "Marked by a program", text=marking),
            *vote_panes(results, score),
        ]
        title = f"{score.model} on item {item.name}: {shorten(item.question, 100)}"
        case = case_of(results, score, title, panes, subject=item.name)
        yield case._replace(facets={**case.facets, DOUBTED: item.name}) if position in doubted else case
