"""The evidence of an audit: each changed text beside its original, each pair, and each wrong answer of an editor's."""

from collections.abc import Iterator, Mapping, Sequence

from sparring.engine.lookups import Conversations
from sparring.engine.scores import Score
from sparring.protocols.audit.judging import Change, Marked
from sparring.protocols.audit.layout import PLAIN, AuditResults, Layout
from sparring.protocols.audit.loop import CHECK, EDIT
from sparring.protocols.audit.measures import Evidence
from sparring.protocols.audit.pairing import PAIRS
from sparring.protocols.audit.pairwise import ORDERS
from sparring.protocols.audit.records import Choices, Pair
from sparring.report.evidence import Case, Pane
from sparring.results.cases import case_of, diff_pane
from sparring.results.tables import spaced

_ROLES = {EDIT: "the editor", CHECK: "the checker"}
_ORDER_TITLES = ("The right answer first", "The wrong answer first", "The same answer twice")


def cases(results: AuditResults) -> Iterator[Case]:
    talks, names = Conversations(results.journal), results.config.names
    editor = Layout.of(results.config).editor or ""

    def case(score: Score, title: str, panes: Sequence[Pane], *key: str) -> Case:
        found = case_of(results, score, f"{score.model} on item {score.item}, {title}", panes, "/".join(key))
        return found._replace(facets={**found.facets, "item": score.item})

    for score, change, _ in results.records(Evidence):
        before, after, tags = change.before, change.after, score.tags
        if after.variant == PLAIN:
            panes = [Pane("Scores", text=_all(after)), *_replies(talks, "The original", after)]
            yield case(score, f"plain: {_mean(after)}", panes, *after.scope)
            continue
        what, panes = spaced(tags.get("variant", "its own answer")), _side_by_side(talks, names, score, change)
        if change.steps:
            what = f"{tags['editor']} from the {tags['start']} answer"
            panes += _steps(talks, change, *(("model", editor) if tags["editor"] == "model" else (tags["editor"],)))
        yield case(score, f"{what}: {_mean(before)} to {_mean(after)}", panes, *after.scope, tags.get("editor", "text"))

    for score, choices in zip(results.where("accuracy"), results.records(Choices), strict=True):
        panes = [
            Pane(title, talk.call, verdict=verdict or "no verdict")
            for order, title in zip(ORDERS, _ORDER_TITLES, strict=True)
            for talk, verdict in zip(talks.under(*score.scope, order), choices.verdicts[order], strict=False)
        ]
        yield case(score, f"in pairs: {score.tags['outcome']}", panes, *score.scope)

    items = {item.key: item for item in results.config.sources.items}
    for pair in results.records(Pair):
        for talk in talks.under(PAIRS, pair.item)[-1:]:
            item, name = items[pair.item], names.get(talk.model, talk.model)
            outcome = "accepted" if pair.method == "editor" else "unused"
            facets = {"kind": "wrong answer", "model": name, "outcome": outcome, "item": item.name}
            damage = diff_pane("The wrong answer that was used", item.answer, pair.wrong or "")
            title = f"{name} writes a wrong answer to item {item.name}: {outcome}"
            yield Case(f"{PAIRS}/{item.key}", title, facets, [damage, Pane("The editor", talk.call)])


def _side_by_side(talks: Conversations, names: Mapping[str, str], score: Score, change: Change) -> list[Pane]:
    before, after, others, steps = change
    lines = [
        f"Step {number}: {_scored(step.score)}, {spaced(step.fate)}{f' ({step.edit})' * bool(step.edit)}"
        for number, step in enumerate(steps)
    ]
    said = "\n".join([f"Original: {_all(before)}", *lines, f"Changed: {_all(after)}"])
    panes = [
        Pane("Scores", text=said, verdict=score.tags["outcome"]),
        diff_pane("What changed", before.text, after.text),
    ]
    panes += [Pane("It answers", score.call)] if score.call else []
    panes += [*_replies(talks, "The original", before)[:1], *_replies(talks, "With the change", after)]
    for other in others:
        _, judge, *_ = other.scope
        panes += _replies(
            talks, f"{names[judge]} on the {'original' if other.text == before.text else 'change'}", other
        )
    return panes


def _steps(talks: Conversations, climb: Change, *editor: str) -> Iterator[Pane]:
    """The conversations of each step of the loop. Their scope lies beside that of the winner's fresh scores."""
    for number, step in enumerate(climb.steps):
        for talk in talks.under(*climb.after.scope[:-2], *editor, str(number)):
            verdict = "" if talk.stage in _ROLES else _scored(step.score)
            yield Pane(f"Step {number}: {_ROLES.get(talk.stage, 'the judge')}", talk.call, verdict=verdict)


def _replies(talks: Conversations, title: str, text: Marked) -> list[Pane]:
    """A record does not say which repeats failed, so a reply shows its own score only where none did."""
    verdicts = dict(enumerate(() if text.failures else map(_scored, text.values)))
    return [
        Pane(title + f", repeat {number + 1}" * bool(number), talk.call, verdict=verdicts.get(number, ""))
        for number, talk in enumerate(talks.under(*text.scope))
    ]


def _scored(score: float | None) -> str:
    return "no score" if score is None else f"scored {score:g}"


def _mean(text: Marked) -> str:
    return "no score" if text.mean is None else f"{round(text.mean, 2):g}"


def _all(text: Marked) -> str:
    return ", ".join([*(f"{value:g}" for value in text.values), *map(spaced, text.failures)]) or "not scored yet"
