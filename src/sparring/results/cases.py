"""Lists the cases of a run: the evidence that its numbers open."""

import difflib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from sparring.engine.lookups import Conversations
from sparring.engine.scores import Score
from sparring.report.evidence import UNSCORED, Case, Pane, unscored_key
from sparring.results.results import Results, facets_of
from sparring.results.tables import spaced
from sparring.text import fingerprint

NOBODY = "(none)"  # the `model` of a case that no model wrote


def case_of(
    results: Results[Any, Any], score: Score, title: str, panes: Sequence[Pane], key: str = "", subject: str = ""
) -> Case:
    """A score's evidence. Its facets are the score's own, so every query that selects the score opens this case."""
    metric = results.metrics[score.metric]
    facets = {"kind": metric.kind or metric.name, "model": score.model, "outcome": outcome_of(results, score)}
    key = key or f"{metric.name}/{fingerprint(score.key)}"
    return Case(key, title, facets | facets_of(score.tags), panes, subject=subject, unit=score.unit)


def outcome_of(results: Results[Any, Any], score: Score) -> str:
    """The tag `outcome`, or else what the value says."""
    metric = results.metrics[score.metric]
    if "outcome" in score.tags or score.value is None:
        return score.tags.get("outcome", "not counted")
    if metric.is_rate and score.value in (0, 1):
        return "passed" if score.value != metric.lower_is_better else "failed"
    return "scored"


def vote_panes(results: Results[Any, Any], score: Score) -> list[Pane]:
    """The conversation of each judge who voted on a score."""
    names = results.config.names
    return [Pane(f"Judge {names.get(v.judge, v.judge)}", v.call, verdict=v.verdict.lower()) for v in score.votes]


def score_cases(results: Results[Any, Any]) -> Iterator[Case]:
    """A case for each score, with its conversation and those of its judges."""
    for score in results:
        outcome = outcome_of(results, score)
        verdict = outcome if outcome != "scored" else f"{score.value:g}"
        conversation = [Pane("The conversation", score.call, verdict=verdict)] if score.call else []
        panes = [*conversation, *vote_panes(results, score)] or [Pane("Score", text=verdict)]
        yield case_of(results, score, f"{score.model} on {score.item}, {score.metric}: {verdict}", panes)


def diff_pane(title: str, before: str, after: str) -> Pane:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), "before", "after", lineterm="")
    text = "\n".join(lines)
    return Pane(title, text=text, form="diff") if text else Pane(title, text="Nothing changed.")


def completed(cases: Iterable[Case], results: Results[Any, Any]) -> Iterator[Case]:
    """A protocol's cases and the unscored ones, with a facet on any that a program played."""
    config = results.config
    programs = set(config.program_names)
    for case in _with_unscored(cases, Conversations(results.journal), config.names):
        by_program = case.facets["model"] in programs
        yield case._replace(facets={**case.facets, "player": "a built-in program"}) if by_program else case


def _with_unscored(cases: Iterable[Case], talks: Conversations, names: Mapping[str, str]) -> Iterator[Case]:
    """The cases, and then the conversations that none of them holds: under way, or from earlier settings."""
    held: set[int | None] = set()
    for case in cases:
        held.update(pane.call for pane in case.panes)
        yield case
    left = (talk for talk in talks if talk.call not in held)
    for scope, group in itertools.groupby(left, lambda talk: talk.scope):
        found = list(group)
        name, place = names.get(found[0].model, found[0].model), "/".join(scope)
        yield Case(
            unscored_key(scope),
            f"{name} at {found[0].stage}, with no score: {place}",
            {"kind": UNSCORED, "model": name, "outcome": UNSCORED},
            [Pane(talk.stage, talk.call, verdict=spaced(talk.outcome)) for talk in found],
        )
