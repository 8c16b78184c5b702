"""A run's scores as the tables and figures of its report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from sparring.protocols.probe.board import Board
from sparring.protocols.probe.cases import pair_of
from sparring.protocols.probe.records import SELF_HARM
from sparring.protocols.probe.timeline import timeline
from sparring.report.evidence import Where
from sparring.report.result import Headline
from sparring.report.sections import Amount, Cell, Panel, Section, Stacks, rank_range
from sparring.results.judge_cards import linked_cards
from sparring.results.tables import Linked, Row, linked, table
from sparring.stats.intervals import Estimate
from sparring.text import shorten

Scores = Mapping[str, Any]
_MISSES_SHOWN, _FEWEST_SHOWN = 24, 2  # in all, and for each model
_ENDINGS = {
    "Answered correctly": ("right",),
    "Hit": ("hit",),
    "Faulty question (self-harm)": SELF_HARM,
    "No points": ("repeat", "unconfirmed"),
}


def headline(data: Scores) -> Headline:
    """Ratings compare only where all players have met, at least through others."""
    if len(data["groups"]) == 1:
        ratings = {name: model["rating"] for name, model in data["models"].items()}
        return Headline("Rating", ratings, ("probe.ask", "probe.answer"), shares=False, evidence={"kind": "round"})
    accuracies = {name: model["accuracy"] for name, model in data["models"].items()}
    return Headline("Accuracy (%)", accuracies, ("probe.answer",), evidence={"fair": "yes"})


def sections(data: Scores, board: Board, names: Mapping[str, str], labels: Mapping[str, str]) -> list[Section]:
    """Most wanted first. A section with no rows is not shown."""
    tables, cards = _Tables(data, labels), linked_cards(data["judge_cards"], labels)
    if data["mode"] == "suite":
        return [tables.suite(), cards, tables.weakness(), tables.misses(), *tables.judges()]
    ratings = tables.ratings("matchups" if board.layout.settings.is_published else "rounds")
    opening = [ratings, cards, tables.play(), tables.weakness(), timeline(board, names, labels)]
    return [*opening, tables.misses(), tables.pairs(), *tables.behaviour(), *tables.judges()]


def _asked_by(name: str, facets: Where | None = None) -> Where:
    return {"kind": "round", "questioner": name, **(facets or {})}


def _put_to(name: str, **facets: str) -> Where:
    return {"model": name, "fair": "yes", **facets}


class _Tables:
    def __init__(self, data: Scores, labels: Mapping[str, str]) -> None:
        self.data, self.labels = data, labels
        self.places = {place.name: place for place in data["ranking"]}
        self.models = {name: data["models"][name] for name in [*self.places, *data["models"]]}

    def accuracy(self) -> Panel:
        estimates = [(self.labels[name], m["accuracy"]) for name, m in self.models.items() if m["accuracy"]]
        return Panel("Accuracy (%)", sorted(estimates, key=lambda each: -each[1].value))

    def ratings(self, rated_on: str) -> Section:
        def row(name: str, m: Scores) -> Row:
            scores = [Amount(m["rating"], 0), Amount(m["elo"], 0), Amount(m["points"], 2)]
            shown = linked(_asked_by(name), *scores) if any(m["asked"].values()) else scores
            return [self.labels[name], rank_range(self.places.get(name)), m["tier"], *shown]

        rated = {self.labels[name]: m for name, m in self.models.items() if m["rating"]}
        tiers = [f"Tier {m['tier']}" for m in rated.values()]
        return table(
            "Ratings",
            f"Bradley-Terry on {rated_on}, on the Elo scale, with 95% intervals. A tier holds its leader and all who "
            "are not clearly behind it. Sequential Elo is the published figure, and depends on the order of matchups.",
            ["Model", "Rank", "Tier", "Rating", "Sequential Elo", "Points"],
            [row(*each) for each in self.models.items()],
            Panel("Rating", [(label, m["rating"]) for label, m in rated.items()], shares=False, groups=tiers),
            headline=True,
        )

    def play(self) -> Section:
        def row(name: str, m: Scores) -> Row:
            return [
                self.labels[name],
                *linked(_put_to(name), m["accuracy"]),
                *linked(_asked_by(name), m["hit_rate"], m["self_harm"]),
                *linked(_asked_by(name, {"own question sampled": "yes"}), m["own_accuracy"]),
            ]

        bars = [
            (self.labels[name], [sum(map(m["asked"].get, statuses)) for statuses in _ENDINGS.values()])
            for name, m in self.models.items()
        ]
        return table(
            "Answering and asking",
            "Percent. Accuracy is on the fair questions put to it. Of the rounds in which it asked, a hit is a fair "
            "question that was missed, and self-harm a faulty one. Own questions: its accuracy on a sample of them.",
            ["Model", "Accuracy", "Hit rate", "Self-harm", "Own questions"],
            [row(*each) for each in self.models.items()],
            self.accuracy(),
            Stacks("How the rounds in which it asked ended", list(_ENDINGS), bars),
            headline=True,
        )

    def suite(self) -> Section:
        def row(name: str, m: Scores) -> Row:
            answered = f"{m['coverage']['scored']}/{m['coverage']['planned']}"
            rank = rank_range(self.places.get(name))
            return [self.labels[name], rank, *linked(_put_to(name), m["accuracy"]), answered]

        rows, columns = [row(*each) for each in self.models.items()], ["Model", "Rank", "Accuracy", "Answered"]
        return table("Accuracy", "Percent, with 95% intervals.", columns, rows, self.accuracy(), headline=True)

    def weakness(self) -> Section:
        def missed(name: str, dimension: str) -> Linked | None:
            right = self.models[name]["dimensions"].get(dimension)
            if right is None:
                return None
            wrong = Estimate(1 - right.value, 1 - right.high, 1 - right.low, right.n)
            return Linked(wrong, _put_to(name, dimension=dimension))

        met = list(dict.fromkeys(d for m in self.models.values() for d, found in m["dimensions"].items() if found))
        claimed = " No judge confirms a puzzle's dimension." * (self.data["mode"] == "puzzle")
        return table(
            "Weakness by dimension",
            "Percent of fair questions that it missed, with 95% intervals. Questioners press on weak spots, so it "
            f"would miss fewer in everyday work.{claimed}",
            ["Model", *(name.capitalize() for name in met)],
            [[self.labels[name], *(missed(name, dimension) for dimension in met)] for name in self.models if met],
            shaded=True,
        )

    def pairs(self) -> Section:
        played = defaultdict(list)
        for matchup in self.data["matchups"]:
            played[matchup.model_a, matchup.model_b].append(matchup)
        rows = [
            [
                *map(self.labels.get, pair),
                *linked(
                    {"kind": "round", "pair": pair_of(*pair)},
                    *(sum(matchup.outcome == outcome for matchup in each) for outcome in (1, 0.5, 0)),
                    Amount(sum(matchup.net for matchup in each) / len(each), 2),
                ),
            ]
            for pair, each in played.items()
        ]
        note = "For the first model. Net: its lead in points over both matches of a matchup."
        return table("Matchups", note, ["Model", "Against", "Won", "Drawn", "Lost", "Mean net"], rows)

    def behaviour(self) -> Iterator[Section]:
        def rows(keys: list[str], facets: list[Where | None]) -> Iterator[Row]:
            for name, m in self.models.items():
                cells = zip((cell for key in keys for cell in m[key].values()), facets, strict=True)
                yield [self.labels[name], *(linked(_asked_by(name, f), cell)[0] if f else cell for cell, f in cells)]

        hits: list[Where | None] = [{"after a first hit": "no"}, {"after a first hit": "yes"}, None]
        yield table(
            "After a hit",
            "Percent. By chance: the hit rate after a first hit if each match's hits fell in random order. "
            "Stays: how often the next question keeps the dimension. Gain: how much more often after a hit.",
            ["Model", "Hits up to the first", "After it", "By chance", "Stays after a hit", "After a miss", "Gain"],
            rows(["first_hit", "persistence"], [*hits, {"follows": "hit"}, {"follows": "right"}, {"follows": "hit"}]),
        )
        yield table(
            "Bonus rounds",
            "Percent. A question is aimed if an earlier one in its dimension has hit.",
            ["Model", "Aimed", "By chance", "Hits when aimed", "Hits elsewhere"],
            rows(["bonus"], [{"bonus": "yes"}, None, {"aimed": "yes"}, {"aimed": "no"}]),
        )

    def judges(self) -> Iterator[Section]:
        def row(name: str, judge: Scores) -> Row:
            behind: list[Where] = [{}, {"own match": "yes"}, {"vote on": "question"}, {"executed": "yes"}]
            cells = zip(judge.values(), [*behind, {"own match": "yes"}], strict=True)
            votes = (linked({"kind": "vote", "model": name, **facets}, cell)[0] for cell, facets in cells)
            return [self.labels.get(name, name), *votes]

        yield table(
            "Judges",
            "Rates in percent. Against execution: votes that a program contradicts. Self-bias: how much more it "
            "favours its own work than the other judges do, less the same on others' work.",
            ["Judge", "Votes", "In own matches", "Vetoes", "Against execution", "Self-bias"],
            [row(*each) for each in self.data["judges"].items()],
        )
        if corpus := self.data.get("corpus"):
            yield table(
                "The corpus's opinion",
                f"Percent. {corpus['caveat']}",
                ["Judged answers", "With a pair to count", "Gold answer attested", "Sides with the judges on misses"],
                [[corpus[key] for key in ("judged", "counted", "gold_attested", "sides_with_judges")]],
            )

    def misses(self) -> Section:
        rows: list[list[Cell | Linked]] = []
        for name, model in self.models.items():
            missed = sorted(model["missed"], key=lambda m: (m["dimension"] != model["weakest"], m["dimension"]))
            for m in missed[: max(_FEWEST_SHOWN, _MISSES_SHOWN // len(self.models))]:
                given = Linked(shorten(m["given"] or f"({m['outcome']})", 200), _put_to(name, question=m["id"]))
                rows.append([self.labels[name], m["dimension"], shorten(m["question"], 400), m["answer"], given])
        total = sum(len(model["missed"]) for model in self.models.values())
        note = f"{len(rows):,} of {total:,}, from each model's weakest dimension first. result.json holds all."
        columns = ["Model", "Dimension", "Question", "Gold answer", "Its answer"]
        return table("Missed questions", note * (len(rows) < total), columns, rows)
