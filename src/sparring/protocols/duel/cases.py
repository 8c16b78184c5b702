"""The evidence of a duel: each environment, each audit, and each instance that a solver played."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from sparring.engine.journal import Journal
from sparring.engine.lookups import Conversations
from sparring.engine.scores import Score
from sparring.protocols.duel.layout import AUTHORING, DuelResults, audit_scope, countermove_scope, home
from sparring.protocols.duel.measures import HINTED_PLAY, SECOND_PLAYS
from sparring.protocols.duel.records import Checked, Condition
from sparring.protocols.duel.scores import Plays
from sparring.protocols.duel.story import Pair, Story
from sparring.report.evidence import Case, Pane, Side
from sparring.report.sections import percent
from sparring.results.cases import case_of, diff_pane
from sparring.results.results import Results
from sparring.results.tables import spaced
from sparring.text import count_of

_CONDITIONS = {"plain": "Without the hint", "hinted": "With the hint", "placebo": "Without it again (placebo)"}
_ENDINGS = {
    "won": "won in {}",
    "lost": "lost after {}",
    "too_long": "lost after {}, with its context full",
    "crashed": "the environment crashed after {}",
}
_STEPS = {
    "duel.plan": "planning",
    "duel.implement": "writing the code",
    "duel.review": "review",
    "duel.play": "trial without the hint",
    "duel.scout": "scouting play",
    "duel.analyse": "revising",
    "duel.revise": "revising",
}
_OPINIONS = {True: "valid", False: "invalid", None: "no verdict"}
_SET_ASIDE = {
    None: "",
    "control": ", but set aside, since it approved no control either",
    "trial": ", but set aside, since other models won without the hint",
}


def cases(results: DuelResults) -> Iterator[Case]:
    plays, talks = Plays(results), Conversations(results.journal)
    scores = plays.all.by("environment")
    for story in plays.stories:
        yield environment_case(results, talks, story)
        yield from _audit_cases(talks, story, results.config.names)
        yield from (_play_case(results, score, story.evidence[score.position]) for score in scores.get(story.name, ()))


def _play_case(results: DuelResults, score: Score, pair: Pair) -> Case:
    tags, panes = score.tags, []
    for play in (pair[condition] for condition in get_args(Condition) if condition in pair):
        verdict, text = _ENDINGS[play.ending].format(count_of(len(play.actions), "turn")), "No reply was asked for."
        panes.append(Pane(_CONDITIONS[play.condition], play.call, "" if play.call else text, verdict=verdict))
    ending = f"{tags['hint']} by the hint" if tags.get("hint") in ("fixed", "broken") else tags["outcome"]
    place = f"{tags['environment']}, seed {tags['seed']}" + f", round {tags['round']}" * (tags["round"] != "1")
    place += f", level {play.level}" * bool(play.level)
    key = f"play/{tags['environment']}/{tags['round']}/{play.solver}/{play.seed}"
    case = case_of(results, score, f"{score.model} on {place}: {ending}", panes, key, place)
    return case._replace(sides=dict(_sides(tags, pair)))


def _sides(tags: Mapping[str, str], pair: Pair) -> Iterator[tuple[str, Side]]:
    """A case's own outcome is that of its unhinted play. These are what the measures of a second play count."""
    if "hint" in tags:
        won = pair["hinted"].passed
        yield HINTED_PLAY, Side(f"{'won' if won else 'lost'} with the hint", not won)
    for tag, side in SECOND_PLAYS.items():
        if change := tags.get(tag):
            both = f"{'won' if pair['plain'].passed else 'lost'} both times"
            yield side, Side(both if change == "no change" else f"{change} by {side}", change == "broken")


def _audit_cases(talks: Conversations, story: Story, names: Mapping[str, str]) -> Iterator[Case]:
    for seed, audit in story.audits.items():
        panes = []
        for each in audit.opinions:
            title = f"Commands proposed by {names.get(each.review.model, each.review.model)}"
            verdict = f"{_OPINIONS[each.review.valid]}; they {'win' if each.won else 'do not win'} on replay"
            panes.append(Pane(title, text="\n".join(each.commands) or "None.", form="code", verdict=verdict))
        for talk in talks.under(*home(story.name), *audit_scope(story.rounds[-1].environment, seed)):
            panes.append(Pane(f"Audit by {names.get(talk.model, talk.model)}", talk.call))
        facets = {"kind": "audit", "model": story.author, "outcome": audit.verdict, "environment": story.name}
        yield Case(f"audit/{story.name}/{seed}", f"Audit of {story.name}, seed {seed}: {audit.verdict}", facets, panes)


def environment_case(results: Results[Any, Any], talks: Conversations, story: Story) -> Case:
    """How an environment was written, checked, reviewed and revised."""
    names = results.config.names
    facets = {"kind": "environment", "model": story.author, "outcome": story.status}
    facets |= {"author": story.author, "domain": story.domain, "environment": story.name}
    if story.revisions:
        facets["countermove"] = spaced(story.revisions[-1].fate)
    panes = [*_latest_version(story), _checks(results.journal, story)]
    for review in story.reviews:
        verdict = _OPINIONS[review.valid] + _SET_ASIDE[review.set_aside]
        panes.append(Pane(f"Review by {names.get(review.model, review.model)}", text=review.reasons, verdict=verdict))
    panes = [pane for pane in [*panes, *_countermoves(story)] if pane.text]
    for step in [AUTHORING, *map(countermove_scope, range(len(story.rounds)))]:
        panes += _conversations(talks, (*home(story.name), step), names)
    return Case(f"environment/{story.name}", f"{story.name}, by {story.author}: {story.fate}", facets, panes)


def _latest_version(story: Story) -> Iterator[Pane]:
    """Of a slot that has no version, the last draft."""
    yield Pane("Why it is left out", text=story.reason or "")
    if design := story.entry.designs[-1] if story.entry else None:
        yield Pane("Plan", text=design.plan)
        yield Pane("Why it can be won", text=design.feasibility)
    if hinted := story.environment or design:
        yield Pane("Hint", text=hinted.hint)
    if code := story.environment or (design.drafts[-1] if design and design.drafts else None):
        yield Pane("Source", text=code.source, form="code")
        yield Pane("Policy", text=code.policy or "", form="code")
        yield Pane("The tempting approach", text=code.naive or "", form="code")


def _checks(journal: Journal, story: Story) -> Pane:
    """What went wrong with earlier drafts, and what the checks found in the latest version."""
    designs, lines, scope = story.entry.designs if story.entry else [], [], None
    for number, design in enumerate(designs, 1):
        for attempt, draft in enumerate(design.drafts, 1):
            lines += [f"Design {number}, draft {attempt}, {each.check}: {each.detail}" for each in draft.problems]
        if design.fate == "admitted":
            scope = [AUTHORING, f"design-{number}", "implement", f"check-{len(design.drafts)}"]
            lines += [f"Scouts {design.scouting}, so it was admitted at level {design.level}."] * bool(design.scouted)
        elif design.fate != "failed_checks":
            lines.append(f"Design {number}, {spaced(design.fate)}: {design.reason}")
    if revised := [number for number, revision in enumerate(story.revisions) if revision.fate == "revised"]:
        scope = [countermove_scope(revised[-1]), "check"]
    checked = journal.record(Checked, (*home(story.name), *scope)) if scope else None
    if verdict := checked.verdict if checked else story.verdict:
        wins = {"Its policy": verdict.policy_wins, "Blind play": verdict.blind_wins, "naive.py": verdict.naive_wins}
        lines += [f"{problem.check}: {problem.detail}" for problem in verdict.problems]
        lines.append(f"{'Passed every check. ' * verdict.ok}Solvability is {verdict.solvability}.")
        lines += [f"{who} wins {percent(won)}% of the seeds tried." for who, won in wins.items() if won is not None]
        lines += verdict.notes
    return Pane("Checks", text="\n".join(lines), verdict="passed" if verdict and verdict.ok else "")


def _countermoves(story: Story) -> Iterator[Pane]:
    for number, (round_, revision) in enumerate(zip(story.rounds, story.revisions, strict=False), 1):
        title, fate, old, new = f"Countermove {number}", spaced(revision.fate), round_.environment, revision.proposed
        yield Pane(f"{title}: the author's analysis", text=revision.analysis or "None.", verdict=fate)
        yield Pane(f"{title}: why the old version stands", text=revision.reason)
        for part in ("level", "hint", "source", "policy", "naive") if new else ():
            if (before := str(getattr(old, part) or "")) != (after := str(getattr(new, part) or "")):
                yield diff_pane(f"{title}: change to the {part}", before, after)._replace(verdict=fate)


def _conversations(talks: Conversations, scope: Sequence[str], names: Mapping[str, str]) -> Iterator[Pane]:
    """In the order in which they ended, under their design or countermove."""
    for talk in sorted(talks.under(*scope), key=lambda talk: talk.call):
        part = talk.scope[len(scope)] if scope[-1] == AUTHORING else scope[-1]
        step = f"{_STEPS.get(talk.stage, talk.stage)}, by {names.get(talk.model, talk.model)}"
        yield Pane(part.replace("-", " ").capitalize(), talk.call, verdict=step)
