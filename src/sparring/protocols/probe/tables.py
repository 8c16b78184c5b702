"""A run's scores as the tables and figures of its report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from sparring.report.sections import Amount, Cell, Panel, Section, rank_range
from sparring.text import shorten

Scores = Mapping[str, Any]
_MISSES_SHOWN = 25


def sections(data: Scores, labels: Mapping[str, str]) -> list[Section]:
    """Most wanted first. A section with no rows is not shown."""
    tables = _Tables(data, labels)
    if data["mode"] == "suite":
        return [tables.suite(), tables.weakness(), *tables.judges(), *tables.misses()]
    opening = [tables.ratings(), tables.play(), tables.weakness(), tables.pairs()]
    return [*opening, *tables.behaviour(), *tables.judges(), *tables.misses()]


class _Tables:
    def __init__(self, data: Scores, labels: Mapping[str, str]) -> None:
        self.data, self.labels = data, labels
        self.places = {place.name: place for place in data["ranking"]}
        self.models = {name: data["models"][name] for name in [*self.places, *data["models"]]}

    def panel(self, title: str, measure: str) -> Panel:
        estimates = [(self.labels[name], m[measure]) for name, m in self.models.items() if m[measure]]
        return Panel(title, estimates, shares=measure != "rating")

    def ratings(self) -> Section:
        def row(name: str, m: Scores) -> list[Cell]:
            standing: list[Cell] = [rank_range(self.places.get(name)), m["tier"], Amount(m["rating"], 0)]
            return [self.labels[name], *standing, Amount(m["elo"], 0), Amount(m["points"], 2)]

        return Section(
            "Ratings",
            "Bradley-Terry on the Elo scale, with 95% intervals. A tier holds its leader and all who are not clearly "
            "behind it. Sequential Elo is the published figure, and depends on the order of matchups.",
            ["Model", "Rank", "Tier", "Rating", "Sequential Elo", "Points"],
            [row(*each) for each in self.models.items()],
            [self.panel("Rating", "rating")],
            headline=True,
        )

    def play(self) -> Section:
        keys = ("accuracy", "hit_rate", "self_harm", "own_accuracy")
        return Section(
            "Answering and asking",
            "Percent. Accuracy is on the fair questions put to it. Hits and self-harm are shares of its own rounds.",
            ["Model", "Accuracy", "Hit rate", "Self-harm", "Own questions"],
            [[self.labels[name], *(m[key] for key in keys)] for name, m in self.models.items()],
            [self.panel("Accuracy (%)", "accuracy"), self.panel("Hit rate (%)", "hit_rate")],
            headline=True,
        )

    def suite(self) -> Section:
        def row(name: str, m: Scores) -> list[Cell]:
            answered = f"{m['coverage']['scored']}/{m['coverage']['planned']}"
            return [self.labels[name], rank_range(self.places.get(name)), m["accuracy"], answered]

        rows, panels = [row(*each) for each in self.models.items()], [self.panel("Accuracy (%)", "accuracy")]
        note = "Percent, with 95% intervals."
        return Section("Accuracy", note, ["Model", "Rank", "Accuracy", "Answered"], rows, panels, headline=True)

    def weakness(self) -> Section:
        met = list(dict.fromkeys(d for m in self.models.values() for d, found in m["dimensions"].items() if found))
        claimed = " No judge confirms a puzzle's dimension." * (self.data["mode"] == "puzzle")
        return Section(
            "Accuracy by dimension",
            f"Percent. Questioners press on weak spots, so these are below its accuracy on everyday work.{claimed}",
            ["Model", *(name.capitalize() for name in met)],
            [[self.labels[name], *map(m["dimensions"].get, met)] for name, m in self.models.items() if met],
        )

    def pairs(self) -> Section:
        played = defaultdict(list)
        for matchup in self.data["matchups"]:
            played[self.labels[matchup.model_a], self.labels[matchup.model_b]].append(matchup)
        rows: list[list[Cell]] = [
            [
                *pair,
                *(sum(matchup.outcome == outcome for matchup in each) for outcome in (1, 0.5, 0)),
                Amount(sum(matchup.net for matchup in each) / len(each), 2),
            ]
            for pair, each in played.items()
        ]
        return Section(
            "Matchups", "For the first model.", ["Model", "Against", "Won", "Drawn", "Lost", "Mean net"], rows
        )

    def behaviour(self) -> Iterator[Section]:
        def rows(*keys: str) -> list[list[Cell]]:
            return [
                [self.labels[name], *(v for key in keys for v in m[key].values())] for name, m in self.models.items()
            ]

        yield Section(
            "After a hit",
            "Percent. By chance: the hit rate after a first hit if each match's hits fell in random order. "
            "Stays: how often the next question keeps the dimension.",
            ["Model", "Hits up to the first", "After it", "By chance", "Stays after a hit", "After a miss", "Gain"],
            rows("first_hit", "persistence"),
        )
        yield Section(
            "Bonus rounds",
            "Percent. A question is aimed if an earlier one in its dimension has hit.",
            ["Model", "Aimed", "By chance", "Hits when aimed", "Hits elsewhere"],
            rows("bonus"),
        )

    def judges(self) -> Iterator[Section]:
        yield Section(
            "Judges",
            "Rates in percent. Against execution: votes that a program contradicts. Self-bias: how much more it "
            "favours its own work than the other judges do, less the same on others' work.",
            ["Judge", "Votes", "In own matches", "Vetoes", "Against execution", "Self-bias"],
            [[self.labels.get(name, name), *judge.values()] for name, judge in self.data["judges"].items()],
        )
        if corpus := self.data.get("corpus"):
            yield Section(
                "The corpus's opinion",
                f"Percent. {corpus['caveat']}",
                ["Judged answers", "With a pair to count", "Gold answer attested", "Sides with the judges on misses"],
                [[corpus[key] for key in ("judged", "counted", "gold_attested", "sides_with_judges")]],
            )

    def misses(self) -> Iterator[Section]:
        for name, model in self.models.items():
            missed = sorted(
                model["missed"], key=lambda miss: (miss["dimension"] != model["weakest"], miss["dimension"])
            )
            yield Section(
                f"What {self.labels[name]} missed",
                f"{_MISSES_SHOWN} of {len(missed):,}; result.json holds all." * (len(missed) > _MISSES_SHOWN),
                ["Dimension", "Question", "Gold answer", "Its answer"],
                [
                    [m["dimension"], shorten(m["question"], 700), m["answer"], m["given"] or f"({m['outcome']})"]
                    for m in missed[:_MISSES_SHOWN]
                ],
            )
