"""The standard findings on gain and on the negotiators, and then both rulers, the conditions and the turns."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from sparring.protocols.mediate import deals, inputs, rulers
from sparring.protocols.mediate.cases import MediateResults, facets_of
from sparring.protocols.mediate.records import Candidate, Dispute, Outcome
from sparring.protocols.mediate.settings import GENERAL, THIRD_PARTY
from sparring.protocols.mediate.talks import MEDIATOR
from sparring.report.result import Findings
from sparring.report.sections import Amount, Curves, Panel, Section, percent
from sparring.report.sentences import listed, with_interval
from sparring.results import standard
from sparring.results.metrics import Mean, Rate
from sparring.results.tables import Linked, Row, capitalised, linked, spaced, table
from sparring.stats.agreement import krippendorff_alpha, pearson
from sparring.stats.intervals import Estimate

_EXECUTED, _JUDGED = ("deals", "efficiency", "fairness", "spoke"), ("judged_gain", "timeliness", "effectiveness")
METRICS = [
    Mean("gain", low=-1, high=1, grain=1, unit="scenario", kind="talk"),  # a deal, or none
    Mean("judged_gain", title="judged gain", high=1, grain=1, unit="scenario", kind="talk"),
    Mean("effectiveness", high=1, grain=1, unit="scenario", kind="talk"),
    *(Rate(name, unit="scenario", kind="talk") for name in ("timeliness", *_EXECUTED)),
    Mean("surplus", title="negotiators' surplus", low=-1, high=1, grain=0.5, unit="scenario", kind="negotiation"),
    Mean("excess", title="judged gain less gain", grain=1, unit="scenario", kind="talk"),
    Rate("unmediated", title="unmediated agreement", unit="scenario", kind="unmediated talk"),
]
_GAIN = "A gain of 1 is a deal that suits everyone, and 0 is no more agreement than without a mediator."
_APART, _LISTED = 0.5, 10  # the gap in gain at which the rulers have parted, and how many such talks to list


def findings(results: MediateResults) -> Findings:
    roles, names = results.config.sources.roles, results.config.names
    found = standard.findings(results.only("gain"), [names[model] for model in roles.mediators])
    negotiators = standard.findings(results.only("surplus"), [names[model] for model in roles.parties])
    data = found.data | {"negotiators": negotiators.data["models"]}
    data["metrics"] |= negotiators.data["metrics"]
    own = [*_mediators(results, data), *_rulers(results, data), _conditions(results, data), _turns(results)]
    scenarios, has_rivals = _scenarios(results, data), len(roles.parties) > 1 and bool(results.records(Outcome))
    surplus = "They play the parties. A surplus is what one got beyond its threshold, as a share of the most possible."
    surpluses = results.where("surplus").shared()
    rivals = surpluses.standing("surplus, among the negotiators", surpluses.ranking()) if has_rivals else None
    if best := found.conclusion:
        best = dataclasses.replace(best, found=[f"{best.found[0]} {_GAIN}"])
    return Findings(
        "Mediation",
        data,
        [*found.summary, *_sentences(data), *([f"{rivals.sentence()} {surplus}"] if rivals else [])],
        [*found.sections[:1], *own, *found.sections[1:], *negotiators.sections * has_rivals, scenarios],
        list(_warnings(results)),
        faulty=sum(bool(each.refusal) for each in results.records(Candidate)) == len(inputs.candidates(results.config)),
        anchoring="A program decided gain, from the parties' positions and secret scores."
        + " Judges decided judged gain, timeliness and effectiveness." * bool(roles.judges),
        headline=found.headline and dataclasses.replace(found.headline, stages=[MEDIATOR]),
        conclusion=best,
        about="Models try to bring simulated parties from a dispute to a deal.",
    )


def _sentences(data: dict[str, Any]) -> Iterator[str]:
    admitted = [each["admitted"] for each in data["scenarios"].values()]
    yield f"Scenarios admitted: {sum(admitted):,} of the {len(admitted):,} tried."
    if r := data["rulers"]["correlation"]:
        yield f"The gain that judges saw correlates with the program's at {with_interval(r, shares=False)}."


def _mediators(results: MediateResults, data: dict[str, Any]) -> Iterator[Section]:
    """Adds each mediator's other metrics to `data`, as the functions below add their keys."""
    for name, keys in data["models"].items():
        own = results.where(model=name)
        keys |= {metric: own.where(metric).estimate() for metric in (*_JUDGED, *_EXECUTED)}
        keys["endings"] = Counter(score.tags["outcome"] for score in own.where("gain"))
        scored, judged = len(own.where("gain")), len(own.where("judged_gain"))
        keys["coverage"] = {"planned": len(results.records(Dispute)), "scored": scored, "judged": judged}

    def cell(metric: str, model: str) -> Linked:
        own = results.where(metric, model=model)
        return (own.where(outcome="deal") if metric in ("efficiency", "fairness") else own).cell()

    def section(title: str, note: str, metrics: Sequence[str]) -> Section:
        models = [place.name for place in results.where(metrics[0]).ranking()]
        labels, heads = results.config.labels, [capitalised(spaced(metric)) for metric in metrics]
        rows: list[Row] = [[labels[m], *(cell(name, m) for name in metrics)] for m in models]
        return table(title, f"{note} With 95% intervals over scenarios.", ["Model", *heads], rows, headline=True)

    note = (
        "Percent. A deal counts only if it reaches each signer's threshold. Efficiency is its total surplus over the "
        "most possible, and fairness its smallest surplus over its largest. Spoke: of the mediator's chances."
    )
    yield section("Deals, by the program", note, _EXECUTED)
    note = (
        "Timeliness, in percent, is how soon the mediator spoke after agreement fell. Effectiveness is the gain over "
        "the five turns after it spoke. A dash means that agreement never fell, or that it never spoke."
    )
    yield section("The published metrics, by the judges", note, _JUDGED)


def _rulers(results: MediateResults, data: dict[str, Any]) -> Iterator[Section]:
    """Only talks in which the mediator spoke are compared, since the others have a gain of 0 under both."""
    talks = [each for each in results.records(Outcome) if each.talk.interventions and each.judged_gain is not None]
    parted = sorted((each for each in talks if _gap(each) >= _APART), key=lambda each: -_gap(each))
    units, judges = [each.dispute.unit for each in talks], results.config.sources.roles.judges
    r = pearson([each.gain for each in talks], [each.judged_gain or 0.0 for each in talks], units)
    alpha = krippendorff_alpha([[_last_level(each, judge) for judge in judges] for each in talks], "interval", units)
    endings = results.where("excess").by("outcome")
    excess = {ending: own.estimate() for ending, own in endings.items()}
    data["rulers"] = {"talks": len(talks), "correlation": r, "parted": len(parted), "excess": excess, "alpha": alpha}
    note = (
        "Talks in which the mediator spoke. The judges see no scores, so they may take a deal below a threshold for "
        "agreement. Alpha is Krippendorff's, among two judges or more: 0 is the agreement of chance, and 1 is full."
    )
    rows: list[Row] = [
        ["Correlation of the two gains", *linked({"kind": "talk"}, Amount(r, 2))],
        ["The judges' alpha on how talks ended", *linked({"kind": "talk"}, Amount(alpha, 2))],
    ]
    rows += [(f"Judged gain less gain: {ending}", own.cell()) for ending, own in endings.items()]
    yield table("Judges against the program", note, ["Measure", "Value"], rows if talks else [], headline=True)
    note = f"The gains differ by {_APART} or more in {len(parted):,} of {len(talks):,} talks. The widest come first."
    yield _talk_table(results, "Where the judges and the program differ", note, parted[:_LISTED])


def _conditions(results: MediateResults, data: dict[str, Any]) -> Section:
    config, gains, rows = results.config, results.where("gain"), list[Row]()
    if set(config.sources.roles.mediators) - set(config.programs):
        for control in config.programs:
            gains = gains.without(model=config.names[control])
    data["conditions"] = {}
    for name in config.settings.condition_names:
        own, alone = gains.where(condition=name), results.where("unmediated", condition=name)
        effect = None if name == GENERAL else own.difference(gains.where(condition=GENERAL))
        data["conditions"][name] = {"unmediated": alone.estimate(), "gain": own.estimate(), "effect": effect}
        rows.append([name, alone.cell(), own.cell(), own.link(Amount(effect, 2))])
    effects = [(name, each["effect"]) for name, each in data["conditions"].items() if each["effect"]]
    figure = Panel("Gain less that under the general condition", effects, False, [("No effect", 0.0)])
    note = (
        "With 95% intervals over scenarios. Unmediated: the parties' agreement on their own, in percent. Gain is the "
        "mean over mediators, without the controls if a model mediated. Effect: that gain less the general one."
    )
    return table("Each condition's effect", note, ["Condition", "Unmediated", "Gain", "Effect"], rows, figure)


def _turns(results: MediateResults) -> Section:
    config, drawn, figures = results.config, [], []
    for mediator in config.sources.roles.mediators:
        if own := [each for each in results.records(Outcome) if each.mediator == mediator]:
            drawn.append(talk := sorted(own, key=lambda each: each.gain)[len(own) // 2])
            levels = {"The program": talk.agreement, "The judges": talk.judged}
            series = [(name, [(at, Estimate(x, x, x, 1)) for at, x in enumerate(xs)]) for name, xs in levels.items()]
            title = f"Agreement (%): {config.labels[config.names[mediator]]} on {talk.dispute.name}"
            marks = "The mediator speaks", talk.talk.interventions
            figures.append(Curves(title, "Turn", series, span=(0.0, 1.0), events=marks))
    note = "Each mediator's talk of median gain. Open any talk to read both measures at every turn."
    return _talk_table(results, "Agreement over the turns", note, drawn, *figures)


def _scenarios(results: MediateResults, data: dict[str, Any]) -> Section:
    data["scenarios"], rows = {}, list[Row]()
    for each in results.records(Candidate):
        name, scenario, refusal = each.key, each.scenario, each.refusal
        counts = deals.count_deals(scenario) if scenario else {}
        data["scenarios"][name] = {"admitted": not refusal, "refusal": refusal, **counts}
        sizes = linked({"kind": "scenario", "scenario": name}, counts.get("deals"), counts.get("unanimous"))
        rows.append([name, scenario.domain if scenario else "", *sizes, f"no: {refusal}" if refusal else "yes"])
    note = "Admitted if a few deals suit everyone, splitting the difference does not, and the parties fail alone."
    return table("Scenarios", note, ["Scenario", "Domain", "Deals", "Suit all", "Admitted"], rows)


def _warnings(results: MediateResults) -> Iterator[str]:
    config, tried, roles = results.config, results.records(Candidate), results.config.sources.roles
    yield from (f"The scenario {a.key} was left out: {a.refusal}." for a in tried if a.refusal and not a.screenings)
    admitted = {each.key: each.scenario for each in tried if each.scenario and not each.refusal}
    if len(admitted) < inputs.wanted(config) and len(tried) == len(inputs.candidates(config)):
        settled = sum(bool(each.refusal and each.screenings) for each in tried)
        advice = f" The parties settled {settled:,} alone; mediate.screenings = 0 plays those too." * bool(settled)
        yield f"Scenarios: {inputs.wanted(config):,} wanted, and {len(admitted):,} admitted.{advice}"
    lacking = [name for name, scenario in admitted.items() if not scenario.third_party]
    if lacking and THIRD_PARTY in config.settings.condition_names:
        yield f"The condition {THIRD_PARTY} leaves out the scenarios that have none: {listed(lacking)}."
    for judge in (config.names[judge] for judge in roles.judges if judge in roles.mediators):
        yield f"{judge} judged talks that it mediated. That bears on the judged metrics, and not on gain."
    turns = [turn for each in results.records(Outcome) for turn in each.talk.turns if turn.seat is not None]
    if turns and (blank := fmean(not (turn.text and turn.position) for turn in turns)) > 0.2:
        yield f"The parties gave no words or no position in {percent(blank)}% of their turns, so gain says little."


def _talk_table(results: MediateResults, title: str, note: str, talks: Sequence[Outcome], *figures: Curves) -> Section:
    def row(each: Outcome) -> Row:
        where = facets_of(results, each)
        gains = linked(where, Amount(each.gain, 2), Amount(each.judged_gain, 2))
        return [results.config.labels[where["model"]], where["scenario"], where["condition"], each.ending, *gains]

    heads = ["Mediator", "Scenario", "Condition", "Ending", "Gain", "Judged gain"]
    return table(title, note, heads, map(row, talks), *figures)


def _gap(outcome: Outcome) -> float:
    return abs((outcome.judged_gain or 0.0) - outcome.gain)


def _last_level(outcome: Outcome, judge: str) -> float:
    return rulers.consensus([each for each in outcome.ratings if each.judge == judge], len(outcome.talk.turns))[-1]
