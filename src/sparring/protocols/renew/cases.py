"""The evidence: a case for each item, each rejected draft and each answer."""

from collections.abc import Iterator

from sparring.protocols.renew.method import Answered
from sparring.protocols.renew.records import Review
from sparring.protocols.renew.saving import renewal_in
from sparring.protocols.renew.settings import RenewResults
from sparring.report.evidence import Case, Pane
from sparring.results.cases import NOBODY, case_of, outcome_of
from sparring.steps.documents.screening import GIVES_ORDERS
from sparring.steps.drafts import Draft
from sparring.text import shorten

ITEM, REJECTED = "item", "rejected draft"


def cases(results: RenewResults) -> Iterator[Case]:
    renewal, names, documents = renewal_in(results), results.config.names, results.config.sources.documents
    for order, team, review, draft, _ in renewal.entries:
        facets = {"kind": ITEM, "model": names.get(team.writer, team.writer), "outcome": "accepted"}
        facets |= {"topic": order.topic.name, "id": draft.key}
        title = f"Item {draft.key}: {shorten(draft.question, 100)}"
        yield Case(f"{ITEM}/{draft.key}", title, facets, list(_panes(review, names)))
    for order, writer, review, fault in renewal.rejections:
        facets = {"kind": REJECTED, "model": names.get(writer, writer), "outcome": fault.reason}
        title = f"{fault.reason.capitalize()}: {shorten(review.draft.question if review.draft else fault.detail, 100)}"
        panes = [Pane("Why it was rejected", text=fault.detail), *_panes(review, names)]
        yield Case(f"{REJECTED}/{review.call}", title, facets | {"topic": order.topic.name}, panes)
    for number, passage in enumerate(documents.instructing if documents else ()):
        facets = {"kind": REJECTED, "model": NOBODY, "outcome": GIVES_ORDERS}
        yield Case(f"passage/{number}", passage.file, facets, [Pane("The passage", text=passage.text)])
    for score, name, question, gold, given, _ in results.each(Answered):
        panes = [
            Pane("The conversation", score.call, verdict=outcome_of(results, score)),
            Pane("Marked by a program", text=f"Gold answer: {gold}\nAnswer given: {given or 'none'}"),
        ]
        yield case_of(results, score, f"{score.model} on item {name}: {shorten(question, 100)}", panes, subject=name)


def _panes(review: Review, names: dict[str, str]) -> Iterator[Pane]:
    if draft := review.draft:
        choices = "".join(f"\n- {choice}" for choice in draft.choices)
        yield Pane("The item", text=f"{draft.question}{choices}\n\nAnswer: {draft.answer}")
        if draft.evidence:
            yield Pane("Its evidence", text=quotes_of(draft))
        if draft.program:
            yield Pane("Its program", text=draft.program, form="code")
    if review.call not in review.checks.values():
        yield Pane("The writer", review.call)
    yield from (Pane(f"The checker, {what}", call) for what, call in review.checks.items())
    if review.appeal is not None:
        yield Pane("The writer's model, answering afresh", review.appeal)
    for each in review.panel:
        verdict = "passed" if each.correct else "failed"
        yield Pane(f"{names.get(each.model, each.model)}, on the panel", each.call, verdict=verdict)


def quotes_of(draft: Draft) -> str:
    return "\n\n".join(f"{each.file}: {each.quote}" for each in draft.evidence)
