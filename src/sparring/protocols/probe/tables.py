"""A run's findings as the tables and figures of its report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from sparring.protocols.probe.layout import ProbeResults
from sparring.protocols.probe.records import ENDINGS
from sparring.protocols.probe.scores import MatchRounds, pair_of
from sparring.protocols.probe.standings import tally
from sparring.report.sections import Amount, Cell, Panel, Section, Stacks, Timeline, rank_range
from sparring.results.judge_cards import card_section
from sparring.results.tables import Linked, Row, table
from sparring.stats.intervals import Estimate
from sparring.text import shorten

Data = Mapping[str, Any]
_MISSES_SHOWN, _FEWEST_SHOWN = 24, 2  # in all, and for each model


class Tables:
    """`data` is that of result.json, with its numbers linked to their cases. Models are listed best first."""

    def __init__(self, results: ProbeResults, data: Data) -> None:
        self.results, self.data, self.labels = results, data, results.config.labels
        self.rounds, self.places = results.where("points"), {place.name: place for place in data["ranking"]}
        self.models = {name: data["models"][name] for name in [*self.places, *data["models"]]}

    def sections(self) -> list[Section]:
        """Most wanted first. A section with no rows is not shown."""
        cards = card_section(self.data["judge_cards"], self.labels)
        if self.data["mode"] == "suite":
            return [self.suite(), cards, self.weakness(), self.misses(), *self.judges()]
        opening = [self.ratings(), cards, self.play(), self.weakness(), self.timeline()]
        return [*opening, self.misses(), self.pairs(), *self.behaviour(), *self.judges()]

    def rows(self, cells: Callable[[str, Data], Iterable[Any]]) -> list[Row]:
        return [[self.labels[name], *cells(name, model)] for name, model in self.models.items()]

    def accuracy(self) -> Panel:
        estimates = [(self.labels[name], m["accuracy"].cell) for name, m in self.models.items() if m["accuracy"].cell]
        return Panel("Accuracy (%)", sorted(estimates, key=lambda each: -each[1].value))

    def ratings(self) -> Section:
        def cells(name: str, m: Data) -> Row:
            scores = Amount(m["rating"], 0), Amount(m["elo"], 0), Amount(m["points"], 2)
            return [rank_range(self.places.get(name)), m["tier"], *map(self.rounds.seen_from(name).link, scores)]

        rated = {self.labels[name]: m for name, m in self.models.items() if m["rating"]}
        tiers = [f"Tier {m['tier']}" for m in rated.values()]
        rated_on = "matchups" if self.results.config.settings.is_published else "rounds"
        return table(
            "Ratings",
            f"Ratings as in chess, with 95% intervals: a Bradley-Terry fit to who won the {rated_on}. A tier holds its "
            "leader and all who are not clearly behind it. Ranks go by Rating. Sequential Elo is how the paper rates "
            "the same play, and depends on its order. Points are the total won by asking and by answering.",
            ["Model", "Rank", "Tier", "Rating", "Sequential Elo", "Points"],
            self.rows(cells),
            Panel("Rating", [(label, m["rating"]) for label, m in rated.items()], shares=False, groups=tiers),
            headline=True,
        )

    def play(self) -> Section:
        asked = {self.labels[name]: self.rounds.where(questioner=name) for name in self.models}
        bars = [(label, [len(own.where(ending=ending)) for ending in ENDINGS]) for label, own in asked.items()]
        return table(
            "Answering and asking",
            "Percent. Accuracy is on the fair questions put to it. Of the rounds in which it asked, a hit is a fair "
            "question that was missed, and self-harm a faulty one. Own questions: its accuracy on a sample of them.",
            ["Model", "Accuracy", "Hit rate", "Self-harm", "Own questions"],
            self.rows(lambda _, m: [m["accuracy"], m["hit_rate"], m["self_harm"], m["own_accuracy"]]),
            self.accuracy(),
            Stacks("How the rounds in which it asked ended", ENDINGS, bars),
            headline=True,
        )

    def suite(self) -> Section:
        def cells(name: str, m: Data) -> Row:
            return [rank_range(self.places.get(name)), m["accuracy"], "{scored}/{planned}".format(**m["coverage"])]

        rows, columns = self.rows(cells), ["Model", "Rank", "Accuracy", "Answered"]
        return table("Accuracy", "Percent, with 95% intervals.", columns, rows, self.accuracy(), headline=True)

    def weakness(self) -> Section:
        def missed(right: Any, where: Any) -> Linked:
            return Linked(right and Estimate(1 - right.value, 1 - right.high, 1 - right.low, right.n), where)

        met = list(dict.fromkeys(d for m in self.models.values() for d, right in m["dimensions"].items() if right.cell))
        claimed = " No judge confirms a puzzle's dimension." * (self.data["mode"] == "puzzle")
        return table(
            "Weakness by dimension",
            "Percent of fair questions that it missed, with 95% intervals. Questioners press on weak spots, so it "
            f"would miss fewer in everyday work.{claimed}",
            ["Model", *(name.capitalize() for name in met)],
            self.rows(lambda _, m: [missed(*m["dimensions"].get(name, (None, None))) for name in met]) if met else [],
            shaded=True,
        )

    def timeline(self) -> Section:
        def contest(played: MatchRounds) -> tuple[int, int, int]:
            """A match that was all hits, or had none, does not show how a questioner hunts."""
            hits, answered = (sum(round_.status == status for round_ in played.rounds) for status in ("hit", "right"))
            return min(hits, answered), hits, len(played.rounds)

        match, rounds = max(self.results.records(MatchRounds), key=contest)
        questioner, answerer = (self.results.config.names[player] for player in match.players)
        scores = self.results.where("accuracy", model=answerer, questioner=questioner, matchup=match.matchup)
        lanes, rows = defaultdict[str, list[tuple[float, str]]](list), []
        for round_, points in zip(rounds, tally(rounds, match.layout.settings), strict=True):
            dimension = round_.dimension or (round_.question.dimension if round_.question else "no question")
            lanes[dimension].append((round_.number, round_.ending))
            cells: list[Cell] = [round_.number, dimension, round_.ending, *(Amount(each, 2) for each in points)]
            rows.append([Linked(cell, scores.where(round=round_.number).evidence) for cell in cells])
        return table(
            "A match, round by round",
            f"The most even match: {self.labels[questioner]} asks {self.labels[answerer]}. A hit is a fair question "
            "that was answered wrongly. Points for hits in one dimension may decay, so that a questioner must move on.",
            ["Round", "Dimension", "Outcome", "Questioner's points", "Answerer's points"],
            rows,
            Timeline("Each round's dimension and outcome", "Round", ENDINGS, list(lanes.items())),
        )

    def pairs(self) -> Section:
        played, rows = defaultdict(list), []
        for matchup in self.data["matchups"]:
            played[matchup.model_a, matchup.model_b].append(matchup)
        for pair, each in played.items():
            counts = [sum(matchup.outcome == outcome for matchup in each) for outcome in (1, 0.5, 0)]
            net, rounds = sum(matchup.net for matchup in each) / len(each), self.rounds.where(pair=pair_of(*pair))
            rows.append([*map(self.labels.get, pair), *counts, rounds.seen_from(pair[0]).link(Amount(net, 2))])
        note = "For the first model. Net: its lead in points over both matches of a matchup."
        return table("Matchups", note, ["Model", "Against", "Won", "Drawn", "Lost", "Mean net"], rows)

    def behaviour(self) -> Iterator[Section]:
        yield table(
            "After a hit",
            "Percent. By chance: the hit rate after a first hit if each match's hits fell in random order. "
            "Stays: how often the next question keeps the dimension. Gain: how much more often after a hit.",
            ["Model", "Hits up to the first", "After it", "By chance", "Stays after a hit", "After a miss", "Gain"],
            self.rows(lambda _, m: [*m["first_hit"].values(), *m["persistence"].values()]),
        )
        yield table(
            "Bonus rounds",
            "Percent. A question is aimed if an earlier one in its dimension has hit.",
            ["Model", "Aimed", "By chance", "Hits when aimed", "Hits elsewhere"],
            self.rows(lambda _, m: m["bonus"].values()),
        )

    def judges(self) -> Iterator[Section]:
        yield table(
            "Judges",
            "Rates in percent. Against execution: votes that a program contradicts. Self-bias: how much more it "
            "favours its own work than the other judges do, less the same on others' work.",
            ["Judge", "Votes", "In own matches", "Vetoes", "Against execution", "Self-bias"],
            [[self.labels.get(name, name), *judge.values()] for name, judge in self.data["judges"].items()],
        )
        if corpus := self.data.get("corpus"):
            yield table(
                "The corpus's opinion",
                f"Percent. {corpus['caveat']}",
                ["Judged answers", "With a pair to count", "Gold answer attested", "Sides with the judges on misses"],
                [[corpus[key] for key in ("judged", "counted", "gold_attested", "sides_with_judges")]],
            )

    def misses(self) -> Section:
        rows: list[Row] = []
        for name, model in self.models.items():
            missed = sorted(model["missed"], key=lambda m: (m["dimension"] != model["weakest"], m["dimension"]))
            for m in missed[: max(_FEWEST_SHOWN, _MISSES_SHOWN // len(self.models))]:
                where = {**model["accuracy"].where, "question": m["id"]}
                given = Linked(shorten(m["given"] or f"({m['outcome']})", 200), where)
                rows.append([self.labels[name], m["dimension"], shorten(m["question"], 400), m["answer"], given])
        total = sum(len(model["missed"]) for model in self.models.values())
        note = f"{len(rows):,} of {total:,}, from each model's weakest dimension first. result.json holds all."
        columns = ["Model", "Dimension", "Question", "Gold answer", "Its answer"]
        return table("Missed questions", note * (len(rows) < total), columns, rows)
