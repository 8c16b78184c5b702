"""The tables and figures of a history run's report."""

from collections.abc import Mapping
from typing import Any

from sparring.protocols.history.layout import HistoryResults
from sparring.protocols.history.method import UNEXPLAINED
from sparring.protocols.history.schedule import TIERS
from sparring.protocols.history.simulator.mistakes import CLASSES
from sparring.report.sections import Amount, Curves, Panel, Section, Stacks, percent, rank_range
from sparring.report.sentences import rank_note
from sparring.report.standings import in_groups
from sparring.results.judge_cards import card_section
from sparring.results.tables import Linked, Row, spaced, table

Data = Mapping[str, Any]
OUTCOMES = ("correct", "wrong", "too_long", "truncated", "refused", "empty", "unparsed")
FAILURES = (*CLASSES, UNEXPLAINED)
_FAILURE_HEADS = ("Invalid records", "Retrieval", "Net change", "Ranking", "Verdict", "Unexplained")


def sections(results: HistoryResults, data: Data) -> list[Section]:
    """Most wanted first. With one try at each sample, pass@k would repeat avg@k."""
    tables = _Tables(results, data)
    return [
        tables.overall(),
        card_section(data["judge_cards"], tables.labels),
        *([] if data["level"] else [tables.by_tier("avg")]),
        tables.failures(),
        *([tables.judges(results, data["judging"])] if data["judging"] else []),
        tables.breakdown("families", "family", "By family of question"),
        *([tables.by_tier("pass")] if data["repeats"] > 1 and not data["level"] else []),
        tables.breakdown("worlds", "world", "By world"),
        tables.explanations(),
        tables.gaps(),
        tables.outcomes(),
    ]


def failure_sections(results: HistoryResults, data: Data) -> list[Section]:
    tables = _Tables(results, data)
    return [tables.failures(), tables.explanations()]


class _Tables:
    def __init__(self, results: HistoryResults, data: Data) -> None:
        self.data, self.labels, self.k = data, results.config.labels, data["repeats"]
        self.places = {place.name: place for place in data.get("ranking", ())}
        self.models = {name: data["models"][name] for name in [*self.places, *data["models"]]}
        self.answers = {name: results.where("accuracy", model=name) for name in self.models}
        self.examined = {name: m["failures"] for name, m in self.models.items() if m["failures"]["examined"]}

    def overall(self) -> Section:
        def row(name: str, model: Data) -> Row:
            own, coverage = self.answers[name], f"{model['scored']:,} of {model['planned']:,}"
            if model["scored"] < model["planned"]:
                coverage += f" (bounds {' to '.join(map(percent, model['bounds']))})"
            rank, unfit = rank_range(self.places.get(name)), own.where(outcome="too long").count()
            return [self.labels[name], rank, own.cell(), own.link(model["pass"]), coverage, unfit]

        k, some_lack = self.k, any(model["scored"] < model["planned"] for model in self.models.values())
        return table(
            "Accuracy",
            f"Percent, with 95% intervals over samples. avg@{k} is the share of right answers, and pass@{k} the share "
            f"of samples with at least one.{rank_note(self.places.values())}"
            + " Ranks rest on the samples that all models answered."
            * some_lack,
            ["Model", "Rank", f"avg@{k}", f"pass@{k}", "Scored", "Prompt too long"],
            [row(*each) for each in self.models.items()],
            Panel(f"avg@{k} (%)", [(self.labels[name], m["avg"]) for name, m in self.models.items() if m["avg"]]),
            headline=True,
        )

    def grid(self, group: str, tag: str, key: str) -> list[Row]:
        """A row for each model, with a column for each value of a tag."""

        def cell(name: str, part: str) -> Linked:
            return self.answers[name].where(**{tag: part}).link(self.models[name][group][part][key])

        return [[self.labels[name], *(cell(name, part) for part in m[group])] for name, m in self.models.items()]

    def by_tier(self, key: str) -> Section:
        title, tiers = f"{key}@{self.k}", list(self.data["samples"])
        curves = [
            (self.labels[name], [(float(tier), e) for tier in tiers if (e := model["tiers"][tier][key])])
            for name, model in self.models.items()
        ]
        depths = "; ".join(f"{depth:,.0f} at tier {tier}" for tier, depth in self.data["median_depth"].items())
        return table(
            "Accuracy by tier" if key == "avg" else f"{title} by tier",
            f"{title}, in percent. Events in a log: about "
            f"{'; '.join(f'{TIERS[int(tier)]:,} at tier {tier}' for tier in tiers)}."
            + (f" Records that the median answer depends on: {depths}." if depths else ""),
            ["Model", *(f"Tier {tier}" for tier in tiers)],
            self.grid("tiers", "tier", key),
            *(in_groups(Curves(f"{title} (%)", "Tier", curves)) if key == "avg" and len(tiers) > 1 else []),
            headline=key == "avg",
            shaded=key == "avg",
        )

    def breakdown(self, group: str, tag: str, title: str) -> Section:
        parts = next(iter(self.models.values()))[group]
        columns = ["Model", *(spaced(part).capitalize() for part in parts)]
        rows = self.grid(group, tag, "avg") if parts else ()
        return table(title, f"avg@{self.k} over all tiers, in percent.", columns, rows, shaded=group == "families")

    def failures(self) -> Section:
        def cell(name: str, kind: str) -> Linked:
            return self.answers[name].where(failure=spaced(kind)).link(self.examined[name]["classes"][kind])

        bars = [
            (f"{self.labels[name]}, of {found['examined']:,}", [found["classes"][kind].value for kind in FAILURES])
            for name, found in self.examined.items()
        ]
        return table(
            "Classes of failure",
            "Percent of the wrong answers examined that are consistent with a mistake of each class.",
            ["Model", *_FAILURE_HEADS],
            [[self.labels[name], *(cell(name, kind) for kind in FAILURES)] for name in self.examined],
            Stacks("Wrong answers, by class of failure", [spaced(kind).capitalize() for kind in FAILURES], bars),
            headline=True,
        )

    def explanations(self) -> Section:
        def row(name: str, failures: Data) -> Row:
            commonest = ", ".join(f"{spaced(each)} ({n})" for each, n in list(failures["mistakes"].items())[:3])
            numbers = (failures[key] for key in ("examined", "by_execution", "by_chance", "by_checklist"))
            return [self.labels[name], *map(self.answers[name].where(examined="yes").link, numbers), commonest]

        return table(
            "How failures were classed",
            "By execution: replaying with one known mistake gives the very answer. By chance is the control: how often "
            "that also holds once the answer's last figure is moved by 1 to 3. By checklist: a judge named the class.",
            ["Model", "Examined", "By execution", "By chance", "By checklist", "Commonest mistakes"],
            [row(*each) for each in self.examined.items()],
        )

    def judges(self, results: HistoryResults, judging: Data) -> Section:
        def cells(verdicts: HistoryResults, found: Data) -> list[Linked]:
            return [
                verdicts.count(),
                verdicts.link(found["agrees_with_value"]),
                verdicts.where(by_value="wrong").link(found["passes_wrong_values"]),
                verdicts.where(by_value="right").link(found["fails_right_values"]),
            ]

        rows: list[Row] = [
            [self.labels[name], *cells(results.where("vote", model=name), found), None]
            for name, found in judging["judges"].items()
        ]
        if len(rows) > 1:
            judged = results.where("accuracy", judged="yes")
            rows.append(["The panels", *cells(judged, judging), judged.link(Amount(judging["fleiss_kappa"], 2))])
        return table(
            "The judges against scoring by value",
            "Percent of the answers judged. Kappa is Fleiss', among the judges of one answer.",
            ["Judge", "Verdicts", "Agrees", "Passes wrong values", "Fails right values", "Kappa"],
            rows,
            headline=True,
        )

    def gaps(self) -> Section:
        rows: list[Row] = [
            [self.labels[pair["first"]], self.labels[pair["second"]], self.answers[pair["second"]].link(pair["gap"])]
            for pair in self.data["gaps"]
        ]
        note = f"Points of avg@{self.k}, paired on the samples that all models answered."
        return table("Gaps between models", note, ["Model", "Less", "Gap"], rows)

    def outcomes(self) -> Section:
        def row(name: str, tier: str, tally: Data) -> Row:
            own = self.answers[name].where(tier=tier)
            counts = (own.where(outcome=spaced(outcome)).count() for outcome in OUTCOMES)
            return [
                self.labels[name],
                tier,
                *counts,
                tally["planned"] - len(own),
                own.without(outcome="too long").cell(),
            ]

        kinds = ["Right", "Wrong", "Did not fit", "Cut off", "Refused", "Empty", "No box", "Missing"]
        return table(
            "Replies by tier",
            "Only right ones score, and missing ones are left out. Here, avg also leaves out prompts that did not fit.",
            ["Model", "Tier", *kinds, "avg"],
            [row(name, *each) for name, model in self.models.items() for each in model["tiers"].items()],
        )
