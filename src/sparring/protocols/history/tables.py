"""The tables and figures of a history run's report."""

from collections.abc import Mapping
from typing import Any

from sparring.protocols.history.schedule import TIERS
from sparring.protocols.history.scoring import UNEXPLAINED
from sparring.protocols.history.simulator.mistakes import CLASSES
from sparring.report.sections import Amount, Cell, Curves, Panel, Section, percent, rank_range

Data = Mapping[str, Any]
Models = list[tuple[str, Data]]
_OUTCOMES = ("correct", "wrong", "too_long", "truncated", "refused", "empty", "unparsed")
_CLASS_HEADS = ("Invalid records", "Retrieval", "Net change", "Ranking", "Verdict", "Unexplained")


def sections(data: Data, labels: Mapping[str, str]) -> list[Section]:
    ranked = [place.name for place in data["ranking"]]
    names = [*ranked, *(name for name in data["models"] if name not in ranked)]
    models = [(labels[name], data["models"][name]) for name in names]
    k = data["repeats"]
    return [
        _overall(data, names, labels),
        _by_tier(models, "avg", f"avg@{k}", headline=True),
        _failures(models),
        *([_judges(data["judging"], labels)] if data["judging"] else []),
        _by_tier(models, "pass", f"pass@{k}", headline=False),
        _explanations(models),
        _gaps(data, labels),
        _breakdown(models, "families", "Family", k),
        _breakdown(models, "worlds", "World", k),
        _outcomes(models),
    ]


def _overall(data: Data, names: list[str], labels: Mapping[str, str]) -> Section:
    places, models, k = {place.name: place for place in data["ranking"]}, data["models"], data["repeats"]

    def row(name: str, model: Data) -> list[Cell]:
        coverage = f"{model['scored']:,} of {model['planned']:,}"
        if model["scored"] < model["planned"]:
            coverage += f" (bounds {' to '.join(map(percent, model['bounds']))})"
        return [labels[name], rank_range(places.get(name)), model["avg"], model["pass"], coverage, model["too_long"]]

    return Section(
        "Models",
        f"Percent, with 95% intervals over samples. avg@{k} is the share of right answers, and pass@{k} the share of "
        "samples with at least one. Ranks rest on the samples that all models answered.",
        ["Model", "Rank", f"avg@{k}", f"pass@{k}", "Scored", "Did not fit"],
        [row(name, models[name]) for name in names],
        [Panel(f"avg@{k} (%)", [(labels[name], models[name]["avg"]) for name in names if models[name]["avg"]])],
        headline=True,
    )


def _by_tier(models: Models, key: str, title: str, headline: bool) -> Section:
    tiers = list(models[0][1]["tiers"])
    curves = [(label, [(int(t), e) for t in tiers if (e := model["tiers"][t][key])]) for label, model in models]
    return Section(
        f"{title} by tier",
        f"Events in a log: about {'; '.join(f'{TIERS[int(tier)]:,} at tier {tier}' for tier in tiers)}.",
        ["Model", *(f"Tier {tier}" for tier in tiers)],
        [[label, *(model["tiers"][tier][key] for tier in tiers)] for label, model in models],
        [Curves(f"{title} (%)", "Tier", [curve for curve in curves if curve[1]])],
        headline=headline,
    )


def _failures(models: Models) -> Section:
    return Section(
        "Classes of failure",
        "Percent of the wrong answers examined that are consistent with a mistake of each class.",
        ["Model", *_CLASS_HEADS],
        [
            [label, *(model["failures"]["classes"][name] for name in (*CLASSES, UNEXPLAINED))]
            for label, model in models
            if model["failures"]["examined"]
        ],
        headline=True,
    )


def _explanations(models: Models) -> Section:
    def row(label: str, failures: Data) -> list[Cell]:
        commonest = ", ".join(f"{name} ({count})" for name, count in list(failures["mistakes"].items())[:3])
        return [label, *(failures[key] for key in ("examined", "by_execution", "by_chance", "by_checklist")), commonest]

    return Section(
        "How failures were classed",
        "By execution: replaying with one known mistake gives the very answer. By chance is the control: how often "
        "that also holds once the answer's last figure is moved by 1 to 3. By checklist: a judge named the class.",
        ["Model", "Examined", "By execution", "By chance", "By checklist", "Commonest mistakes"],
        [row(label, model["failures"]) for label, model in models if model["failures"]["examined"]],
    )


def _judges(judging: Data, labels: Mapping[str, str]) -> Section:
    keys = ("verdicts", "agrees_with_value", "passes_wrong_values", "fails_right_values")
    rows: list[list[Cell]] = [[labels[name], *(j[key] for key in keys), None] for name, j in judging["judges"].items()]
    if len(rows) > 1:
        rows.append(["The panels", *(judging[key] for key in keys), Amount(judging["fleiss_kappa"], 2)])
    return Section(
        "The judges against scoring by value",
        "Percent of the answers judged. Kappa is Fleiss', among the judges of one answer.",
        ["Judge", "Verdicts", "Agrees", "Passes wrong values", "Fails right values", "Kappa"],
        rows,
        headline=True,
    )


def _gaps(data: Data, labels: Mapping[str, str]) -> Section:
    return Section(
        "Gaps between models",
        f"Points of avg@{data['repeats']}, paired on the samples that all models answered.",
        ["Model", "Less", "Gap"],
        [[labels[pair["first"]], labels[pair["second"]], pair["gap"]] for pair in data["gaps"]],
    )


def _breakdown(models: Models, by: str, title: str, k: int) -> Section:
    return Section(
        f"By {title.lower()}",
        "Over all tiers.",
        [title, "Model", f"avg@{k}", f"pass@{k}"],
        [
            [name, label, model[by][name]["avg"], model[by][name]["pass"]]
            for name in models[0][1][by]
            for label, model in models
        ],
    )


def _outcomes(models: Models) -> Section:
    return Section(
        "Replies by tier",
        "Only right ones score, and missing ones are left out. Here, avg also leaves out prompts that did not fit.",
        ["Model", "Tier", "Right", "Wrong", "Did not fit", "Cut off", "Refused", "Empty", "No box", "Missing", "avg"],
        [
            [label, tier, *(t[key] for key in _OUTCOMES), t["planned"] - t["scored"], t["avg_fitting"]]
            for label, model in models
            for tier, t in model["tiers"].items()
        ],
    )
