"""All that is known of one environment, as evidence: how it was written, checked, revised and audited."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sparring.engine.config import Config
from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversations
from sparring.play.checks import Verdict
from sparring.play.environment import Environment
from sparring.protocols.duel.history import History, Status
from sparring.protocols.duel.layout import AUTHORING, audit_scope, countermove_scope, home
from sparring.protocols.duel.records import Checked, Entry, Review
from sparring.protocols.duel.scoring import reason
from sparring.report.evidence import Case, Pane
from sparring.report.sections import percent
from sparring.results.cases import diff_pane
from sparring.results.tables import spaced

_STEPS = {
    "duel.plan": "planning",
    "duel.implement": "writing the code",
    "duel.review": "review",
    "duel.play": "trial without the hint",
    "duel.analyse": "revising",
    "duel.revise": "revising",
}
_OPINIONS = {True: "valid", False: "invalid", None: "no verdict"}
_SET_ASIDE = {
    None: "",
    "control": ", but set aside, since it approved no control either",
    "trial": ", but set aside, since other models won without the hint",
}
_Names = Mapping[str, str]


def environment_case(
    journal: Journal,
    talks: Conversations,
    history: History,
    names: _Names,
    given: Environment | None = None,
    status: str = "",
) -> Case:
    """`given` is the environment as a pack has it. `status` replaces the history's own in the title."""
    facets = {
        "kind": "environment",
        "model": history.author,
        "outcome": history.status,
        "author": history.author,
        "domain": history.domain,
        "environment": history.name,
    }
    if history.revisions:
        facets["countermove"] = spaced(history.revisions[-1].fate)
    texts = [*_as_it_stands(history, given), *_checks(journal, history), *_reviews(history.reviews, names)]
    scopes = [AUTHORING, *map(countermove_scope, range(len(history.rounds)))]
    return Case(
        f"environment/{history.name}",
        f"{history.name}, by {history.author}: {status or history.status}",
        facets,
        [
            *(pane for pane in [*texts, *_countermoves(history)] if pane.text),
            *(pane for scope in scopes for pane in _conversations(talks, (*home(history.name), scope), names)),
        ],
    )


def written_cases(journal: Journal, entries: Iterable[tuple[Entry, str, str]], config: Config) -> Iterator[Case]:
    """The cases of slots that were written and never played, each given with its author's name and its status."""
    talks = Conversations(journal)

    def case(entry: Entry, author: str, status: str) -> Case:
        kept: Status = "admitted" if status == "admitted" else "dropped"
        history = History(entry.slot.name, author, entry.slot.domain, kept, entry)
        return environment_case(journal, talks, history, config.names, status=status)

    return itertools.starmap(case, entries)


def audit_cases(talks: Conversations, history: History, names: _Names) -> Iterator[Case]:
    for seed, audit in history.audits.items():
        replays = [
            Pane(
                f"Commands proposed by {names.get(opinion.review.model, opinion.review.model)}",
                text="\n".join(opinion.commands) or "None.",
                form="code",
                verdict=f"{_OPINIONS[opinion.review.valid]}; they {'win' if opinion.won else 'do not win'} on replay",
            )
            for opinion in audit.opinions
        ]
        scope = (*home(history.name), *audit_scope(history.environment, seed))
        yield Case(
            f"audit/{history.name}/{seed}",
            f"Audit of {history.name}, seed {seed}: {audit.verdict}",
            {"kind": "audit", "model": history.author, "outcome": audit.verdict, "environment": history.name},
            [*replays, *(Pane(f"Audit by {names.get(t.model, t.model)}", t.call) for t in talks.under(*scope))],
        )


def _as_it_stands(history: History, given: Environment | None) -> Iterator[Pane]:
    """The version that stands or, of a slot that has none, the last draft."""
    if not (history.status == "dropped" and history.entry and history.entry.environment):  # a mere repeat in a pack
        yield Pane("Why it is left out", text=reason(history) or "")
    design = history.entry.designs[-1] if history.entry else None
    if design:
        yield Pane("Plan", text=design.plan)
        yield Pane("Why it can be won", text=design.feasibility)
    standing = history.environment if history.rounds else given
    if hinted := standing or design:
        yield Pane("Hint", text=hinted.hint)
    if code := standing or (design.drafts[-1] if design and design.drafts else None):
        yield Pane("Source", text=code.source, form="code")
        yield Pane("Policy", text=code.policy or "", form="code")


def _checks(journal: Journal, history: History) -> Iterator[Pane]:
    verdict, lines = history.verdict, list(_setbacks(history.entry)) if history.entry else []
    if revised := [number for number, revision in enumerate(history.revisions) if revision.fate == "revised"]:
        checked = journal.record(Checked, (*home(history.name), countermove_scope(revised[-1]), "check"))
        verdict = checked.verdict if checked else None
    elif history.entry and history.entry.environment:
        designs = history.entry.designs
        last = (f"design-{len(designs)}", "implement", f"check-{len(designs[-1].drafts)}")
        checked = journal.record(Checked, (*home(history.name), AUTHORING, *last))
        verdict = checked.verdict if checked else None
    if verdict:
        lines += _findings(verdict)
    yield Pane("Checks", text="\n".join(lines), verdict="passed" if verdict and verdict.ok else "")


def _setbacks(entry: Entry) -> Iterator[str]:
    for number, design in enumerate(entry.designs, 1):
        for attempt, draft in enumerate(design.drafts, 1):
            yield from (f"Design {number}, draft {attempt}, {p.check}: {p.detail}" for p in draft.problems)
        if design.fate not in ("admitted", "failed_checks"):
            yield f"Design {number}, {spaced(design.fate)}: {design.reason}"


def _findings(verdict: Verdict) -> Iterator[str]:
    yield from (f"{problem.check}: {problem.detail}" for problem in verdict.problems)
    yield f"{'Passed every check. ' * verdict.ok}Solvability is {verdict.solvability}."
    for who, wins in (("Its policy", verdict.policy_wins), ("Blind play", verdict.blind_wins)):
        if wins is not None:
            yield f"{who} wins {percent(wins)}% of the seeds tried."
    yield from verdict.notes


def _reviews(reviews: Iterable[Review], names: _Names) -> Iterator[Pane]:
    for review in reviews:
        by = names.get(review.model, review.model)
        yield Pane(
            f"Review by {by}", text=review.reasons, verdict=_OPINIONS[review.valid] + _SET_ASIDE[review.set_aside]
        )


def _countermoves(history: History) -> Iterator[Pane]:
    for number, (round_, revision) in enumerate(zip(history.rounds, history.revisions, strict=False), 1):
        title, old, new = f"Countermove {number}", round_.environment, revision.proposed
        fate = spaced(revision.fate)
        yield Pane(f"{title}: the author's analysis", text=revision.analysis or "None.", verdict=fate)
        yield Pane(f"{title}: why the old version stands", text=revision.reason)
        for part in ("hint", "source", "policy") if new else ():
            if (before := getattr(old, part) or "") != (after := getattr(new, part) or ""):
                yield diff_pane(f"{title}: change to the {part}", before, after)._replace(verdict=fate)


def _conversations(talks: Conversations, scope: Sequence[str], names: _Names) -> Iterator[Pane]:
    """In the order in which they ended, under their design or countermove."""
    for talk in sorted(talks.under(*scope), key=lambda talk: talk.call):
        part = talk.scope[len(scope)] if scope[-1] == AUTHORING else scope[-1]
        step = f"{_STEPS.get(talk.stage, talk.stage)}, by {names.get(talk.model, talk.model)}"
        yield Pane(part.replace("-", " ").capitalize(), talk.call, verdict=step)
