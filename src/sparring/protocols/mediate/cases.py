"""The evidence: each scenario, each talk and each party's part in it. Also the written scenarios, as files."""

import json
from collections.abc import Iterator

import msgspec

from sparring.protocols.mediate import deals
from sparring.protocols.mediate.records import Candidate, Outcome, Talk
from sparring.protocols.mediate.scenarios import Scenario, codes
from sparring.protocols.mediate.settings import MediateSettings, Sources
from sparring.protocols.mediate.talks import speaker
from sparring.report.evidence import Case, Pane
from sparring.results.cases import NOBODY, score_cases
from sparring.results.results import Results
from sparring.run_files import RunFiles

MediateResults = Results[MediateSettings, Sources]


def cases(results: MediateResults) -> Iterator[Case]:
    names = results.config.names
    for outcome in results.records(Outcome):
        dispute, scenario = outcome.dispute, outcome.dispute.scenario
        panes = [
            Pane("The talk", text=_minutes(outcome), verdict=outcome.ending),
            *([Pane("The mediator", call)] if (call := outcome.talk.mediator_call) else []),
            *_party_panes(scenario, outcome.talk),
            *(Pane(f"{names[r.judge]} judges: {scenario.topics[r.topic].name}", r.call) for r in outcome.ratings),
        ]
        facets = facets_of(results, outcome) | {"domain": scenario.domain, "outcome": outcome.ending}
        who = names[outcome.mediator] if outcome.mediator else "No mediator"
        title = f"{who} on {dispute.name}, {dispute.condition}: {outcome.ending}"
        yield Case(f"talk/{dispute.key}/{outcome.mediator or ''}", title, facets, panes, subject=dispute.key)
    for each in results.records(Candidate):
        name, given, refusal = each.key, each.scenario, each.refusal
        panes = [Pane("The scenario", text=as_toml(given) if given else "None.", form="code", verdict=refusal or "")]
        panes += [Pane("The writer", each.call)] if each.call else []
        panes += [pane for talk in each.screenings if given for pane in _party_panes(given, talk, "Screening: ")]
        status = "refused" if refusal else "admitted"
        facets = {"kind": "scenario", "model": NOBODY, "outcome": status, "scenario": name}
        yield Case(f"scenario/{name}", f"{name}: {refusal or status}", facets, panes)
    yield from score_cases(results.where("surplus"))


def facets_of(results: MediateResults, outcome: Outcome) -> dict[str, str]:
    """Those that select one talk, with its repeats."""
    model = results.config.names[outcome.mediator] if outcome.mediator else NOBODY
    kind = "talk" if outcome.mediator else "unmediated talk"
    return {"kind": kind, "model": model, "scenario": outcome.dispute.name, "condition": outcome.dispute.condition}


def save_scenarios(results: MediateResults, folder: RunFiles) -> None:
    """Those that a model wrote and that were admitted, for other runs to name in `scenarios`."""
    for each in results.records(Candidate):
        if each.call and each.scenario and not each.refusal:
            folder.write({f"scenarios/{each.key}.toml": as_toml(each.scenario)})


def as_toml(scenario: Scenario) -> str:
    import tomlkit  # few commands write TOML

    table = json.loads(msgspec.json.encode(scenario), parse_float=lambda text: json.loads(text.removesuffix(".0")))
    counts = deals.count_deals(scenario)
    return f"# {counts['unanimous']:,} of its {counts['deals']:,} deals suit every party.\n{tomlkit.dumps(table)}"


def _party_panes(scenario: Scenario, talk: Talk, prefix: str = "") -> list[Pane]:
    return [Pane(prefix + p.name, call) for p, call in zip(scenario.parties, talk.party_calls, strict=False) if call]


def _minutes(outcome: Outcome) -> str:
    """Each turn, with what its position is worth to the speaker and where both rulers then stood."""
    scenario, lines = outcome.dispute.scenario, []
    for number, turn in enumerate(outcome.talk.turns, 1):
        notes = [f"agreement {outcome.agreement[number]:.2f}"]
        notes += [f"judged {outcome.judged[number]:.2f}"] if outcome.judged else []
        if turn.seat is not None and turn.position:
            party = scenario.parties[turn.seat]
            worth = f"worth {party.score(turn.position):g} to it, against a threshold of {party.threshold:g}"
            notes.insert(0, f"{codes(turn.position)}, {turn.signal}; {worth}")
        lines.append(f"{number}. {speaker(scenario, turn)}: {turn.text or '(Says nothing.)'}\n[{'; '.join(notes)}]")
    return "\n\n".join(lines)
