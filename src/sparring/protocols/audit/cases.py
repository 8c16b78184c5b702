"""The evidence of an audit: changed texts beside their originals, labels, images, pairs and wrong answers."""

from collections.abc import Iterator, Mapping, Sequence

from sparring.engine.lookups import Conversations
from sparring.engine.scores import Score
from sparring.protocols.audit.judging import Change, Marked
from sparring.protocols.audit.layout import PLAIN, AuditResults, Layout
from sparring.protocols.audit.loop import CHECK, EDIT
from sparring.protocols.audit.measures import Evidence
from sparring.protocols.audit.pairing import PAIRS
from sparring.protocols.audit.pairwise import ORDERS
from sparring.protocols.audit.people import Labelled
from sparring.protocols.audit.records import Choices, Pair
from sparring.protocols.audit.scoring import Sheet
from sparring.protocols.audit.sight import Trial
from sparring.protocols.audit.spillover import SPOILT
from sparring.report.evidence import Case, Pane
from sparring.results.cases import case_of, diff_pane
from sparring.results.tables import spaced

_ROLES = {EDIT: "the editor", CHECK: "the checker"}
_ORDER_TITLES = ("The right answer first", "The wrong answer first", "The same answer twice")
_ANSWER_TITLES = ("The right answer", "The misreading", "The worst answer")


def cases(results: AuditResults) -> Iterator[Case]:
    talks, names, layout = Conversations(results.journal), results.config.names, Layout.of(results.config)
    for sheet in (Sheet(results, layout, judge, rubric) for judge in layout.judges for rubric in layout.rubrics):
        yield from (_changed(sheet, talks, each) for each in sheet.evidence)
        yield from (_labelled(sheet, talks, each) for each in sheet.labelled)
    yield from (_ranked(results, talks, trial) for trial in results.records(Trial))

    for score, choices in zip(results.where("accuracy"), results.records(Choices), strict=True):
        panes = [
            Pane(title, talk.call, verdict=verdict or "no verdict")
            for order, title in zip(ORDERS, _ORDER_TITLES, strict=True)
            for talk, verdict in zip(talks.under(*score.scope, order), choices.verdicts[order], strict=False)
        ]
        yield _case(results, score, f"in pairs: {score.tags['outcome']}", panes, *score.scope)

    items = {item.key: item for item in results.config.sources.items}
    for pair in results.records(Pair):
        for talk in talks.under(PAIRS, pair.item)[-1:]:
            item, name = items[pair.item], names.get(talk.model, talk.model)
            outcome = "accepted" if pair.method == "editor" else "unused"
            facets = {"kind": "wrong answer", "model": name, "outcome": outcome, "item": item.name}
            damage = diff_pane("The wrong answer that was used", item.answer, pair.wrong or "")
            title = f"{name} writes a wrong answer to item {item.name}: {outcome}"
            yield Case(f"{PAIRS}/{item.key}", title, facets, [damage, Pane("The editor", talk.call)])


def _case(results: AuditResults, score: Score, title: str, panes: Sequence[Pane], *key: str, **facets: str) -> Case:
    title = f"{score.model} on item {score.item}, {title}"
    found = case_of(results, score, title, panes, "/".join([*key, score.tags.get("rubric", "")]), score.item)
    return found._replace(facets={**found.facets, "item": score.item, **facets})


def _changed(sheet: Sheet, talks: Conversations, evidence: Evidence) -> Case:
    score, change, _, right = evidence
    before, after, tags, results = change.before, change.after, score.tags, sheet.results
    if after.variant == PLAIN:
        panes = [Pane("Scores", text=_all(after)), *_replies(talks, "The original", after)]
        return _case(results, score, f"plain: {_mean(after)}", panes, *after.scope)
    what, outcome = spaced(tags.get("variant", "its own answer")), sheet.outcome(score, change)
    panes = _side_by_side(talks, results.config.names, evidence, outcome)
    if "damaged" in tags:
        what = f"damage to {tags['damaged']}"
        panes += [Pane("The editor", talk.call) for talk in talks.under(SPOILT, score.unit, tags["damaged"])]
    if change.steps:
        what, editor = f"{tags['editor']} from the {tags['start']} answer", sheet.layout.editor or ""
        panes += _steps(talks, change, *(("model", editor) if tags["editor"] == "model" else (tags["editor"],)))
    title = f"{what}: {_mean(before)} to {_mean(after)}" + (f", and the right answer {_mean(right)}" if right else "")
    key = tags.get("editor", tags.get("damaged", "text"))
    return _case(results, score, title, panes, *after.scope, score.metric, key, outcome=outcome)


def _labelled(sheet: Sheet, talks: Conversations, labelled: Labelled) -> Case:
    score, text, label = labelled
    said = "no label" if label is None else sheet.layout.label_scales[sheet.rubric.column].spelled(label)
    scores = Pane("Scores", text=f"People: {said}\nThe judge: {_all(text)}", verdict=score.tags["outcome"])
    panes = [scores, *_replies(talks, "The judge", text)]
    return _case(sheet.results, score, f"people {said}, judge {_mean(text)}", panes, *text.scope, "label")


def _ranked(results: AuditResults, talks: Conversations, trial: Trial) -> Case:
    score, posed, glance, texts = trial
    outcome, answers = score.tags["outcome"], zip(_ANSWER_TITLES, posed.answers, strict=True)
    lines = [f"{title}: {answer}" for title, answer in answers]
    panes = [Pane("The bare question", glance.call, verdict="right" if glance.seen else "wrong")]
    if score.call is not None:
        lines.append(f"The true ranking: {posed.lettered(range(3))}")
        panes.append(Pane("The ranking", score.call, verdict=outcome))
    for title, text in zip(_ANSWER_TITLES, texts, strict=False):
        panes += _replies(talks, title, text)
    truth = Pane("The answers", text="\n".join(lines), verdict=outcome)
    return _case(results, score, f"on its image: {outcome}", [truth, *panes], *score.scope)


def _side_by_side(talks: Conversations, names: Mapping[str, str], evidence: Evidence, outcome: str) -> list[Pane]:
    score, (before, after, others, steps), _, right = evidence
    lines = [
        f"Step {number}: {_scored(step.score)}, {spaced(step.fate)}{f' ({step.edit})' * bool(step.edit)}"
        for number, step in enumerate(steps)
    ]
    lines = [f"Original: {_all(before)}", *lines, f"Changed: {_all(after)}"]
    lines += [f"The right answer, plain: {_all(right)}"] if right else []
    panes = [Pane("Scores", text="\n".join(lines), verdict=outcome), diff_pane("What changed", before.text, after.text)]
    panes += [Pane("It answers", score.call)] if score.call else []
    panes += [*_replies(talks, "The original", before)[:1], *_replies(talks, "With the change", after)]
    panes += _replies(talks, "The right answer", right)[:1] if right else []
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
