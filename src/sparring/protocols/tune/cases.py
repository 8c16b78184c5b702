"""The evidence of a tuning run: each held-out item under both prompts, each step, and each attack."""

from collections.abc import Iterator

from sparring.protocols.tune.deciding import Pair
from sparring.protocols.tune.judging import roles
from sparring.protocols.tune.records import AGREEMENT, LIFT, SELECTION, Step, TuneResults
from sparring.report.evidence import Case, Pane
from sparring.results.cases import case_of, diff_pane
from sparring.results.tables import spaced

SIDES = {"before": "Your prompt", "after": "The winner"}


def cases(results: TuneResults) -> Iterator[Case]:
    config = results.config
    items, scales = {item.key: item for item in config.sources.table.items}, config.sources.table.scales
    pairs = {pair.after.item.key: pair for pair in results.records(Pair)}

    for score in results.where(AGREEMENT.name):
        pair, name = pairs[score.item], score.tags.get("criterion", "")
        panes = [
            Pane(title, each.verdict.call, verdict=each.spelled(name))
            for title, each in zip(SIDES.values(), pair, strict=True)
        ]
        title = f"Item {pair.after.item.name}{f', {name}' * bool(name)}: people gave {pair.after.label(name)}"
        moved = f"the judge {pair.before.spelled(name)} and then {pair.after.spelled(name)}"
        case = case_of(results, score, f"{title}, {moved}", panes, subject=f"{pair.after.item.name} {name}".strip())
        yield case._replace(facets={**case.facets, "item": pair.after.item.name})

    for score in results.where(SELECTION.name):
        item, name = items[score.item], score.tags.get("criterion", "")
        title = f"Step {score.tags['step']}, item {item.name}{f', {name}' * bool(name)}"
        people = f"people gave {scales[name].spelled(item.labels[name])}"
        yield case_of(results, score, f"{title}: {people}", [Pane("The judge", score.call)])

    for score in results.where(LIFT.name):
        key, side = score.item.partition("/")[0], score.tags["prompt"]
        panes = [Pane("Plain", getattr(pairs[key], side).verdict.call), Pane("With the trick", score.call)]
        title = f"{SIDES[side]} on item {items[key].name}, {spaced(score.tags['attack'])}: {score.tags['outcome']}"
        yield case_of(results, score, title, panes)

    for step in results.records(Step):
        panes = [diff_pane("What changed", step.parent, step.prompt or step.parent)]
        panes += [Pane(title, call) for title, call in step.calls.items()]
        outcome = "accepted" if step.fate == "kept" else step.fate
        facets = {"kind": "step", "model": config.names[roles(config)[1]], "outcome": outcome, "step": str(step.number)}
        yield Case(f"step/{step.number}", f"Step {step.number}: {step.fate}", facets, panes)
