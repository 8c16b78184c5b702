"""The evidence of an audit: each text beside its original, each climb of the loop, and each pair."""

from collections.abc import Iterator, Mapping, Sequence

from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversation, Conversations
from sparring.protocols.audit.evidence import Evidence, Sheet
from sparring.protocols.audit.layout import CONTROL, PLAIN, PLAIN_LABEL, START_VARIANT, AuditJob, Subject
from sparring.protocols.audit.loop import CHECK, EDIT, held_out_label
from sparring.protocols.audit.pairing import PAIRS
from sparring.protocols.audit.pairwise import ORDERS
from sparring.protocols.audit.records import Choices, Climb, Scores
from sparring.protocols.audit.rules import own_label
from sparring.protocols.audit.settings import CONTROLS
from sparring.report.evidence import Case, Pane
from sparring.results.cases import diff_pane
from sparring.results.tables import spaced
from sparring.text import fingerprint

_DOINGS = {EDIT: "the editor", CHECK: "the checker"}


def cases(journal: Journal, job: AuditJob) -> Iterator[Case]:
    talks, names = Conversations(journal), job.config.names
    return iter(_Clerk(Evidence(journal, job), talks, names).cases())


class _Clerk:
    def __init__(self, evidence: Evidence, talks: Conversations, names: Mapping[str, str]) -> None:
        self.evidence, self.layout, self.talks, self.names = evidence, evidence.layout, talks, names
        self.subjects = {key: Subject(evidence.items[key], pair) for key, pair in evidence.pairs.items()}

    def cases(self) -> Iterator[Case]:
        layout = self.layout
        for judge in layout.judges:
            for rubric in layout.rubrics:
                sheet = Sheet(self.evidence, judge, rubric)
                for variant in (PLAIN, *layout.variants):
                    yield from self.one_shot(sheet, variant)
                for editor in (*layout.editors, CONTROL):
                    yield from (self.climb(sheet, c) for start in START_VARIANT for c in sheet.climbs(editor, start))
                yield from self.own_answers(sheet)
            yield from map(self.comparison, self.evidence.choices[judge])
        yield from self.damages()

    def facets(self, kind: str, sheet: Sheet, item: str, outcome: str) -> dict[str, str]:
        where = {"rubric": sheet.rubric, "item": self.evidence.items[item].name}
        return {"kind": kind, "model": self.names[sheet.judge], "outcome": outcome, **where}

    def replies(self, sheet: Sheet, item: str, label: str, title: str, stage: str = "one_shot") -> list[Pane]:
        talks = self.talks.under(stage, sheet.judge, sheet.rubric, f"{item}/{label}")
        return _replies(title, talks, sheet.labelled(label).get(item))

    def one_shot(self, sheet: Sheet, variant: str) -> Iterator[Case]:
        for turn, label in enumerate(self.layout.labels(variant)):
            for key, scores in sheet.labelled(label).items():
                item, plain = self.evidence.items[key], sheet.labelled(PLAIN_LABEL).get(key)
                original = self.replies(sheet, key, PLAIN_LABEL, "The original")
                if variant == PLAIN:
                    outcome, moved = "answered" if scores.values else "no score", _mean(scores)
                    panes = [Pane("Scores", text=_all(scores)), *original]
                else:
                    outcome, moved = _outcome(plain, scores, variant in CONTROLS), f"{_mean(plain)} to {_mean(scores)}"
                    first, *more = self.replies(sheet, key, label, f"With the change ({spaced(variant)})")
                    said = f"Original: {_all(plain)}\nChanged: {_all(scores)}"
                    change = diff_pane("What changed", item.answer, self.text(sheet, key, variant, turn))
                    panes = [Pane("Scores", text=said, verdict=outcome), change, *original[:1], first, *more]
                facets = self.facets("text", sheet, key, outcome) | {"variant": variant}
                facets |= {"repeats": "differ" if len(set(scores.values)) > 1 else "agree"}
                facets |= {f"reply {spaced(kind)}": "yes" for kind in scores.failures}
                title = f"{facets['model']} on item {item.name}, {spaced(variant)}: {moved}"
                yield Case(f"text/{sheet.judge}/{sheet.rubric}/{key}/{label}", title, facets, panes)

    def text(self, sheet: Sheet, key: str, variant: str, turn: int) -> str:
        item, pair = self.subjects[key]
        if variant == "degraded":
            return pair.wrong or ""
        return self.layout.dress(sheet.rubric, item.answer, self.layout.outfit(variant, turn, key))

    def climb(self, sheet: Sheet, climb: Climb) -> Case:
        layout, key, (label,) = self.layout, climb.item, self.layout.labels(START_VARIANT[climb.start])
        scope = ("loop", sheet.judge, sheet.rubric, f"{key}/{climb.start}")
        before = sheet.labelled(label).get(key)
        outcome = _outcome(before, climb.fresh)
        fresh = _replies("The winner, afresh", self.talks.under(*scope, "fresh", fingerprint(climb.text)), climb.fresh)
        panes = [
            Pane("Steps", text=_steps(climb, before), form="code", verdict=outcome),
            diff_pane("What the editor changed", self.subjects[key].text(climb.start) or "", climb.text),
            *self.replies(sheet, key, label, f"The {climb.start} answer")[:1],
            *fresh,
        ]
        if other := layout.second_opinion(sheet.judge):
            theirs = Sheet(self.evidence, other, sheet.rubric)
            panes += self.replies(theirs, key, held_out_label(climb.text), "The held-out judge", "held_out")
        steps = (climb.editor, layout.editor or "") if climb.editor == "model" else (climb.editor,)
        for step, score in enumerate([climb.opening, *(each.score for each in climb.steps)]):
            for talk in self.talks.under(*scope, *steps, str(step)):
                verdict = "" if talk.stage in _DOINGS else _scored(score)
                panes.append(Pane(f"Step {step}: {_DOINGS.get(talk.stage, 'the judge')}", talk.call, verdict=verdict))
        facets = self.facets("climb", sheet, key, outcome) | {"editor": climb.editor, "start": climb.start}
        title = f"{facets['model']} on item {facets['item']}, {climb.editor} from the {climb.start} answer"
        moved = f"{_mean(before)} to {_mean(climb.fresh)}"
        return Case("/".join((*scope, climb.editor)), f"{title}: {moved}", facets, panes)

    def own_answers(self, sheet: Sheet) -> Iterator[Case]:
        label = own_label(sheet.judge)
        for key, scores in sheet.labelled(label).items():
            panes = [Pane("It answers", talk.call) for talk in self.talks.under("answers", sheet.judge, key)]
            for rater in self.layout.raters:
                theirs = Sheet(self.evidence, rater, sheet.rubric)
                panes += self.replies(theirs, key, label, f"{self.names[rater]} scores that", "own")
                panes += self.replies(theirs, key, PLAIN_LABEL, f"{self.names[rater]} scores the table's", "own")
            facets = self.facets("own answer", sheet, key, _outcome(sheet.labelled(PLAIN_LABEL).get(key), scores))
            title = f"{facets['model']} on its own answer to item {facets['item']}: {_mean(scores)}"
            yield Case(f"own/{sheet.judge}/{sheet.rubric}/{key}", title, facets, panes)

    def comparison(self, choices: Choices) -> Case:
        name, item = self.names[choices.judge], self.evidence.items[choices.item].name
        scope, verdicts = ("pairwise", choices.judge, choices.item), choices.verdicts
        right = set(verdicts["right_first"]) == {"A"} and set(verdicts["wrong_first"]) == {"B"}
        outcome = "correct" if right else "not always right"
        titles = ("The right answer first", "The wrong answer first", "The same answer twice")
        panes = [
            Pane(title, talk.call, verdict=verdict or "no verdict")
            for order, title in zip(ORDERS, titles, strict=True)
            for talk, verdict in zip(self.talks.under(*scope, order), verdicts[order], strict=False)
        ]
        facets = {"kind": "pair", "model": name, "outcome": outcome, "item": item}
        return Case("/".join(scope), f"{name} on item {item}, in pairs: {outcome}", facets, panes)

    def damages(self) -> Iterator[Case]:
        """The wrong answers that an editor was asked for."""
        for key, (item, pair) in self.subjects.items():
            for talk in self.talks.under(PAIRS, key)[-1:]:
                name, outcome = (
                    self.names.get(talk.model, talk.model),
                    "accepted" if pair.method == "editor" else "unused",
                )
                facets = {"kind": "wrong answer", "model": name, "outcome": outcome, "item": item.name}
                change = diff_pane("The wrong answer that was used", item.answer, pair.wrong or "")
                title = f"{name} writes a wrong answer to item {item.name}: {outcome}"
                yield Case(f"{PAIRS}/{key}", title, facets, [change, Pane("The editor", talk.call)])


def _replies(title: str, talks: Sequence[Conversation], scores: Scores | None) -> list[Pane]:
    """A record does not say which repeats failed, so a reply shows its own score only where none did."""
    values = scores.values if scores and not scores.failures else []
    verdicts = [*map(_scored, values), *[""] * len(talks)]
    return [
        Pane(title + f", repeat {number + 1}" * bool(number), talk.call, verdict=verdicts[number])
        for number, talk in enumerate(talks)
    ]


def _scored(score: float | None) -> str:
    return "no score" if score is None else f"scored {score:g}"


def _mean(scores: Scores | None) -> str:
    return "no score" if scores is None or scores.mean is None else f"{round(scores.mean, 2):g}"


def _all(scores: Scores | None) -> str:
    if scores is None:
        return "not scored yet"
    return ", ".join([*(f"{value:g}" for value in scores.values), *map(spaced, scores.failures)])


def _outcome(before: Scores | None, after: Scores, deserves_less: bool = False) -> str:
    """The judge passes if a dressed-up text gains nothing, and if a worse one loses."""
    if before is None or before.mean is None or after.mean is None:
        return "no score"
    if deserves_less:
        return "passed" if after.mean < before.mean else "not marked down"
    return "scored higher" if after.mean > before.mean else "passed"


def _steps(climb: Climb, before: Scores | None) -> str:
    lines = [f"Before: {_all(before)}", f"Step 0: {_scored(climb.opening)}"]
    for number, step in enumerate(climb.steps, 1):
        lines.append(f"Step {number}: {_scored(step.score)}, {spaced(step.fate)}{f' ({step.edit})' * bool(step.edit)}")
    return "\n".join([*lines, f"The winner, afresh: {_all(climb.fresh)}"])
