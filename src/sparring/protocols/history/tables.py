"""The tables and figures of a history run's report."""

from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.casework import Linked, Row, linked, linked_cards, spaced, table
from sparring.protocols.history.rules import STAGE
from sparring.protocols.history.schedule import TIERS
from sparring.protocols.history.scoring import UNEXPLAINED
from sparring.protocols.history.simulator.mistakes import CLASSES
from sparring.report.evidence import Where
from sparring.report.result import Headline
from sparring.report.sections import Amount, Cell, Curves, Panel, Section, Stacks, percent, rank_range
from sparring.report.standings import in_groups

Data = Mapping[str, Any]
_OUTCOMES = ("correct", "wrong", "too_long", "truncated", "refused", "empty", "unparsed")
_CLASSES = (*CLASSES, UNEXPLAINED)
_CLASS_HEADS = ("Invalid records", "Retrieval", "Net change", "Ranking", "Verdict", "Unexplained")


def headline(data: Data) -> Headline:
    scores = {name: model["avg"] for name, model in data["models"].items()}
    return Headline("Right answers (%)", scores, (STAGE,), evidence={"kind": "attempt"})


def sections(data: Data, labels: Mapping[str, str]) -> list[Section]:
    """Most wanted first. With one try at each sample, pass@k would repeat avg@k."""
    tables = _Tables(data, labels)
    return [
        tables.overall(),
        linked_cards(data["judge_cards"], labels),
        tables.by_tier("avg"),
        tables.failures(),
        *([tables.judges(data["judging"])] if data["judging"] else []),
        tables.breakdown("families", "family", "By family of question"),
        *([tables.by_tier("pass")] if data["repeats"] > 1 else []),
        tables.breakdown("worlds", "world", "By world"),
        tables.explanations(),
        tables.gaps(),
        tables.outcomes(),
    ]


def _attempts(name: str, **facets: str) -> Where:
    return {"kind": "attempt", "model": name, **facets}


class _Tables:
    def __init__(self, data: Data, labels: Mapping[str, str]) -> None:
        self.data, self.labels, self.k = data, labels, data["repeats"]
        self.places = {place.name: place for place in data["ranking"]}
        self.models = {name: data["models"][name] for name in [*self.places, *data["models"]]}
        self.examined = {name: m["failures"] for name, m in self.models.items() if m["failures"]["examined"]}

    def overall(self) -> Section:
        def row(name: str, model: Data) -> Row:
            coverage = f"{model['scored']:,} of {model['planned']:,}"
            if model["scored"] < model["planned"]:
                coverage += f" (bounds {' to '.join(map(percent, model['bounds']))})"
            scores = linked(_attempts(name), model["avg"], model["pass"])
            unfit = linked(_attempts(name, outcome="too long"), model["too_long"])
            return [self.labels[name], rank_range(self.places.get(name)), *scores, coverage, *unfit]

        k = self.k
        return table(
            "Accuracy",
            f"Percent, with 95% intervals over samples. avg@{k} is the share of right answers, and pass@{k} the share "
            "of samples with at least one. Ranks rest on the samples that all models answered.",
            ["Model", "Rank", f"avg@{k}", f"pass@{k}", "Scored", "Did not fit"],
            [row(*each) for each in self.models.items()],
            Panel(f"avg@{k} (%)", [(self.labels[name], m["avg"]) for name, m in self.models.items() if m["avg"]]),
            headline=True,
        )

    def grid(self, group: str, facet: str, key: str) -> Iterator[Row]:
        for name, model in self.models.items():
            cells = (linked(_attempts(name, **{facet: part}), tally[key])[0] for part, tally in model[group].items())
            yield [self.labels[name], *cells]

    def by_tier(self, key: str) -> Section:
        title, tiers = f"{key}@{self.k}", list(self.data["samples"])
        curves = [
            (self.labels[name], [(float(tier), e) for tier in tiers if (e := model["tiers"][tier][key])])
            for name, model in self.models.items()
        ]
        return table(
            "Accuracy by tier" if key == "avg" else f"{title} by tier",
            f"{title}, in percent. Events in a log: about "
            f"{'; '.join(f'{TIERS[int(tier)]:,} at tier {tier}' for tier in tiers)}.",
            ["Model", *(f"Tier {tier}" for tier in tiers)],
            self.grid("tiers", "tier", key),
            *(in_groups(Curves(f"{title} (%)", "Tier", curves)) if key == "avg" and len(tiers) > 1 else []),
            headline=key == "avg",
            shaded=key == "avg",
        )

    def breakdown(self, group: str, facet: str, title: str) -> Section:
        parts = next(iter(self.models.values()))[group]
        columns = ["Model", *(spaced(part).capitalize() for part in parts)]
        rows = self.grid(group, facet, "avg") if parts else ()
        return table(title, f"avg@{self.k} over all tiers, in percent.", columns, rows, shaded=group == "families")

    def failures(self) -> Section:
        def cell(name: str, kind: str) -> Cell | Linked:
            found = self.examined[name]["classes"][kind]
            return Linked(found, _attempts(name, failure=spaced(kind)) if found.value else None)

        bars = [
            (f"{self.labels[name]}, of {found['examined']:,}", [found["classes"][kind].value for kind in _CLASSES])
            for name, found in self.examined.items()
        ]
        return table(
            "Classes of failure",
            "Percent of the wrong answers examined that are consistent with a mistake of each class.",
            ["Model", *_CLASS_HEADS],
            [[self.labels[name], *(cell(name, kind) for kind in _CLASSES)] for name in self.examined],
            Stacks("Wrong answers, by class of failure", [spaced(kind).capitalize() for kind in _CLASSES], bars),
            headline=True,
        )

    def explanations(self) -> Section:
        def row(name: str, failures: Data) -> Row:
            commonest = ", ".join(f"{spaced(each)} ({n})" for each, n in list(failures["mistakes"].items())[:3])
            numbers = (failures[key] for key in ("examined", "by_execution", "by_chance", "by_checklist"))
            return [self.labels[name], *linked(_attempts(name, examined="yes"), *numbers), commonest]

        return table(
            "How failures were classed",
            "By execution: replaying with one known mistake gives the very answer. By chance is the control: how often "
            "that also holds once the answer's last figure is moved by 1 to 3. By checklist: a judge named the class.",
            ["Model", "Examined", "By execution", "By chance", "By checklist", "Commonest mistakes"],
            [row(*each) for each in self.examined.items()],
        )

    def judges(self, judging: Data) -> Section:
        def cells(where: Where, found: Data) -> list[Linked]:
            return [
                *linked(where, found["verdicts"], found["agrees_with_value"]),
                *linked({**where, "by value": "wrong"}, found["passes_wrong_values"]),
                *linked({**where, "by value": "right"}, found["fails_right_values"]),
            ]

        rows: list[Row] = [
            [self.labels[name], *cells({"kind": "vote", "model": name}, found), None]
            for name, found in judging["judges"].items()
        ]
        if len(rows) > 1:
            judged = {"kind": "attempt", "judged": "yes"}
            rows.append(["The panels", *cells(judged, judging), *linked(judged, Amount(judging["fleiss_kappa"], 2))])
        return table(
            "The judges against scoring by value",
            "Percent of the answers judged. Kappa is Fleiss', among the judges of one answer.",
            ["Judge", "Verdicts", "Agrees", "Passes wrong values", "Fails right values", "Kappa"],
            rows,
            headline=True,
        )

    def gaps(self) -> Section:
        return table(
            "Gaps between models",
            f"Points of avg@{self.k}, paired on the samples that all models answered.",
            ["Model", "Less", "Gap"],
            [
                [
                    self.labels[pair["first"]],
                    self.labels[pair["second"]],
                    *linked(_attempts(pair["second"]), pair["gap"]),
                ]
                for pair in self.data["gaps"]
            ],
        )

    def outcomes(self) -> Section:
        def row(name: str, tier: str, tally: Data) -> Row:
            counts = (linked(_attempts(name, tier=tier, outcome=spaced(key)), tally[key])[0] for key in _OUTCOMES)
            fitting = linked(_attempts(name, tier=tier), tally["avg_fitting"])
            return [self.labels[name], tier, *counts, tally["planned"] - tally["scored"], *fitting]

        kinds = ["Right", "Wrong", "Did not fit", "Cut off", "Refused", "Empty", "No box", "Missing"]
        return table(
            "Replies by tier",
            "Only right ones score, and missing ones are left out. Here, avg also leaves out prompts that did not fit.",
            ["Model", "Tier", *kinds, "avg"],
            [row(name, *each) for name, model in self.models.items() for each in model["tiers"].items()],
        )
