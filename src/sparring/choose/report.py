"""A choice's answer in one sentence, and the tables behind it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sparring.choose.board import DOLLARS, Board, read_shares
from sparring.choose.records import Choice, Part
from sparring.engine.accounts import Cost, Spend, read_outlays
from sparring.report.accounts import dollars, price_tag
from sparring.report.conclusion import USE_MODELS, Conclusion
from sparring.report.result import Result
from sparring.report.sections import Amount, Cell, Panel, Scatter, Section, frontier, percent
from sparring.report.sentences import listed
from sparring.results.results import Results, facets_of
from sparring.results.tables import Linked, Row, linked, table, yes_no
from sparring.runner.stored import StoredRun
from sparring.stats.intervals import Estimate
from sparring.text import count_of
from sparring.version import __version__

PART = "part"  # a facet of the cases
_PRICED_TASKS = 1000
_ALIKE = 0.02  # costs that are closer count as the same
_FLOOR = 0.05  # if no model scores more, the tasks are too hard or the replies are misread
_ABOUT = "Models get the same tasks in rounds, and one that falls clearly behind is dropped."
_INTERVALS = "The 95% intervals hold at whichever round the run stops, so they are wider than usual."


class Opened(NamedTuple):
    """A part's run, with its scores and its own result."""

    part: Part
    run: StoredRun
    results: Results[Any, Any]
    result: Result


def build_choice(folder: Path, choice: Choice, opened: Sequence[Opened], costs: Sequence[Cost]) -> Result:
    """`costs` are those of every part that the folder holds."""
    found, cost = _Findings(choice, opened), _summed(costs)
    unfinished = any(not choice.tally(skill).complete for skill in choice.skills)
    complete = choice.ended and not choice.stopped and (choice.over_budget or not unfinished)
    anchors = {each.result["anchor"] for each in opened}
    judged = [each.part.name for each in opened if each.result["anchor"] == "judged"]
    calls = {"made": choice.made, "replayed": max(0, cost.calls - choice.made)}
    summary = found.conclusion(complete).sentences()
    summary.append(
        f"{count_of(len(choice.rounds), 'round')}, with {count_of(calls['made'], 'call')} made and "
        f"{calls['replayed']:,} replayed. Cost of the whole run: {price_tag(cost)}"
        f"{'' if choice.budget is None else f' of {dollars(choice.budget)}'}."
        + f" Models decided scores of {listed(judged)}."
        * bool(judged)
    )
    data = {
        "protocol": "choose",
        "release": __version__,
        "complete": complete,
        "stopped": choice.stopped,
        "faulty": False,
        "anchor": next((anchor for anchor in ("judged", "corpus") if anchor in anchors), "executed"),
        "summary": summary,
        "warnings": [f"{each.part.name}: {warning}" for each in opened for warning in each.result["warnings"]],
        **found.data(),
        "calls": calls,
        "cost": cost,
        "protocols": {each.part.name: each.result.to_dict() for each in opened},
    }
    return Result(folder, "Which model to choose", data, list(found.sections()), _ABOUT)


def _summed(costs: Sequence[Cost]) -> Cost:
    total = Cost()
    for cost in costs:
        total.include(cost)
        for name, spend in cost.by_model.items():
            total.by_model.setdefault(name, Spend()).include(spend)
        for stage, spend in cost.by_stage.items():
            total.by_stage.setdefault(stage, Spend()).include(spend)
    return total


class _Findings:
    def __init__(self, choice: Choice, opened: Sequence[Opened]) -> None:
        shares = {k: v for part, run, results, _ in opened for k, v in read_shares(part, run.protocol, results).items()}
        outlays = [read_outlays(run.journal, run.config.names, (), None) for _, run, _, _ in opened]
        is_priced = all(outlay.dollars is not None for each in outlays for outlay in each.values())
        self.choice, self.board = choice, (board := Board(choice, shares, is_priced))
        self.standing, self.scores = board.standing, board.scores()
        self.programs = [name for name in board.names if choice.table["models"][name]["model"].startswith("baseline/")]
        self.labels = {name: name for name in board.names} | (opened[0].run.config.labels if opened else {})
        self.kinds = {
            part.name: {"kind": metric.kind or metric.name}
            for part, _, results, _ in opened
            for metric in list(results.metrics.values())[:1]
        }
        self.prices = dict(zip(board.names, (_PRICED_TASKS * board.task_costs).tolist(), strict=True))
        self.left = [choice.contenders[model] for model in board.active]
        self.order = sorted(board.names, key=lambda name: (name not in self.left, -self._value(name)))
        self.left = self.order[: len(self.left)]
        self.leader = self.order[0]
        self.gaps = {name: self.standing.gap(*map(board.names.index, (self.leader, name))) for name in self.order[1:]}
        self.verdict = "winner" if len(self.left) == 1 else "undecided" if self.standing.open.any() else "tied"
        self.is_scored = all(self.scores[name] for name in self.left)
        self._is_at_floor = self.is_scored and self._value(self.leader) < _FLOOR

    def _value(self, name: str) -> float:
        return score.value if (score := self.scores[name]) else -1

    @property
    def cheapest(self) -> str | None:
        """Of those that cannot be told from the best, unless they all cost about the same."""
        by_price = sorted(self.left, key=self.prices.__getitem__)
        return by_price[0] if self.prices[by_price[-1]] > (1 + _ALIKE) * self.prices[by_price[0]] else None

    @property
    def to_decide(self) -> dict[str, Any] | None:
        """About what more it would take to settle an open choice: tasks for each model, and their cost."""
        if self.verdict != "undecided" or not self.is_scored or math.isinf(self.standing.growth_to_decide()):
            return None
        board, active, more = self.board, self.standing.active, max(0.1, self.standing.growth_to_decide() - 1)
        cost = more * float((board.step_costs * board.sizes)[:, active].sum())
        return {"tasks": math.ceil(more * board.units[:, active].sum(axis=0).min()), board.measure: cost}

    def data(self) -> dict[str, Any]:
        board = self.board
        skills = {skill.name: board.scores(skill.name) for skill in board.skills}
        return {
            "verdict": self.verdict,
            "undecided": self.verdict == "undecided",
            "winner": self.leader if self.verdict == "winner" else None,
            "tied": [] if self.verdict == "winner" else self.left,
            "cheapest": self.cheapest if self.is_scored else None,
            "to_decide": self.to_decide,
            "margin": self.choice.margin,
            "weights": {part.name: part.weight for part in self.choice.parts},
            "models": {
                name: {
                    "score": self.scores[name],
                    "behind": self.gaps.get(name),
                    "dropped": name not in self.left,
                    "skills": {skill: scores[name] for skill, scores in skills.items()},
                    "price": {board.measure: self.prices[name], "tasks": _PRICED_TASKS},
                }
                for name in self.order
            },
            "rounds": self.choice.rounds,
        }

    def answer(self, complete: bool) -> str:
        left, margin = [self.labels[name] for name in self.left], f"{100 * self.choice.margin:g} points"
        names = " and ".join(left) if len(left) == 2 else listed(left)
        if not self.is_scored:
            return "Undecided: some models have no score yet."
        if self.verdict == "winner":
            runner_up, gap = self.order[1], self.gaps[self.order[1]]
            lead = f", {percent(gap.value)} points ahead of {self.labels[runner_up]} ({_range(gap)})" if gap else ""
            return f"Winner: {names}, with {percent(self._value(self.leader))}%{lead}."
        if self.verdict == "tied":
            return f"Tied: {names} are within {margin} of the best, and {self._cheaper()}."
        why = (
            "the run stopped"
            if not complete
            else "the budget ran out"
            if self.choice.over_budget
            else "the tasks ran out"
        )
        need = "a margin above 0"
        if more := self.to_decide:
            need = f"about {count_of(more['tasks'], 'more task')} for each, or {self._amount(more[self.board.measure])}"
        return (
            f"Undecided: {why} before {names} were told apart or shown to be within {margin}; that would take {need}."
        )

    def _cheaper(self) -> str:
        if (name := self.cheapest) is None:
            return f"they take about the same in {self.board.measure}"
        dearest = max(self.prices[each] for each in self.left)
        return (
            f"{self.labels[name]} is {'cheaper' if len(self.left) == 2 else 'cheapest'}, at "
            f"{self._amount(self.prices[name])} for {_PRICED_TASKS:,} tasks against {self._amount(dearest)}"
        )

    def _amount(self, amount: float) -> str:
        return dollars(amount) if self.board.measure == DOLLARS else f"{amount:,.0f} {self.board.measure}"

    def conclusion(self, complete: bool) -> Conclusion:
        if self.verdict == "winner":
            certainty = "every other model was dropped on the evidence, at 95% confidence."
            advice = f"Use {self.leader}. The report's scorecard shows where it is weakest."
        elif self.verdict == "tied":
            certainty = "any gap between them is within that margin, at 95% confidence."
            advice = f"Use {self.cheapest}, for its price." if self.cheapest else "Use any of them."
        else:
            remedy = "Raise --budget" if self.choice.over_budget else "Add tasks, raise any size that you set,"
            certainty = "there is no clear winner yet."
            advice = f"{remedy} or widen --margin, and run the same command again; nothing is bought twice."
        if self.verdict != "undecided" and set(self.left) <= set(self.programs):
            advice = USE_MODELS
        if self._is_at_floor:
            advice = "Read some replies before you rely on this choice."
        advice = advice if complete else "Finish the run, since these results may change."
        return Conclusion([self.answer(complete), *self._cautions(complete)], certainty, advice)

    def _cautions(self, complete: bool) -> Iterator[str]:
        if not complete:
            cause = self.choice.stopped or "Some work is missing."
            yield f"INCOMPLETE. {cause} Run the same command again to resume; nothing is bought twice."
        if self._is_at_floor:
            yield f"Even the best scores only {percent(self._value(self.leader))}%."
        if self.programs:
            who = "All players are" if self.programs == self.board.names else f"{listed(self.programs)}:"
            yield f"{who} built-in programs, not language models. Their scores say nothing about any model."

    def sections(self) -> Iterator[Section]:
        yield from (self._standings(), self._scorecard(), self._against_price(), self._spending())
        rows: list[Row] = [
            [number, ", ".join(each.models), each.calls, dollars(each.dollars)]
            for number, each in enumerate(self.choice.rounds, 1)
        ]
        yield table("Rounds", "Calls and cost are the totals so far.", ["Round", "Models", "Calls", "Cost"], rows)

    def _cell(self, name: str, cell: Cell, part: str = "", **tags: str) -> Linked:
        within = {PART: part, **self.kinds.get(part, {}), **facets_of(tags)} if part else {}
        return linked({"model": name, **within}, cell)[0]

    def _standings(self) -> Section:
        def row(name: str) -> Row:
            status = self.verdict if name in self.left else "dropped"
            tasks = score.n if (score := self.scores[name]) else 0
            return [self.labels[name], status, self._cell(name, score), self._cell(name, self.gaps.get(name)), tasks]

        weights = ", ".join(f"{part.name} {part.weight:.0%}" for part in self.choice.parts)
        note = f"The score weighs the kinds of task: {weights}. " * (len(self.choice.parts) > 1)
        note += "Behind the leader counts only the tasks that both had, so it is not one score less another. "
        note += _INTERVALS
        panel = Panel("Score (%)", [(self.labels[name], score) for name in self.order if (score := self.scores[name])])
        columns = ["Model", "Status", "Score", "Behind the leader", "Tasks"]
        return table("Standings", note, columns, map(row, self.order), panel, headline=True)

    def _scorecard(self) -> Section:
        def row(title: str, part: Part, skills: Sequence[str], tags: dict[str, str]) -> Row:
            scores = self.board.scores(*skills)
            return [title, *(self._cell(name, scores[name], part.name, **tags) for name in self.order)]

        rows = []
        for part in self.choice.parts:
            rows.append(row(part.name, part, [skill.name for skill in part.skills], {}))
            rows += [row(skill.name, part, [skill.name], skill.tags) for skill in part.skills if len(part.levels) > 1]
        note = "Percent of each part's scale. A model that was dropped early had fewer tasks."
        columns = ["Skill", *map(self.labels.__getitem__, self.order)]
        return table("Scorecard by skill", note, columns, rows, headline=True, shaded=True)

    def _against_price(self) -> Section:
        measure = self.board.measure
        scored = {name: score for name in self.order if (score := self.scores[name])}
        points = [(self.labels[name], self.prices[name], score) for name, score in scored.items()]
        axis, best = f"{measure.capitalize()} for {_PRICED_TASKS:,} tasks", frontier(points)
        rows: list[Row] = [
            [label, self._cell(name, score), Amount(price, 2 * (measure == DOLLARS)), yes_no(label in best)]
            for name, (label, price, score) in zip(scored, points, strict=True)
        ]
        note = "What a model's own replies took, in the mix of tasks that the weights give."
        note += f" Not all calls had a price above 0, so {measure} stand in for money." * (measure != DOLLARS)
        note += " On the frontier, no other model scores more for as little."
        prices = [price for _, price, _ in points]
        differ = prices and max(prices) > (1 + _ALIKE) * min(prices)
        figures = [Scatter("Score (%)", axis, points, guide="frontier")] if differ else []
        columns = ["Model", "Score", axis, "On the frontier"]
        return table("Quality against price", note, columns, rows, *figures, headline=bool(differ))

    def _spending(self) -> Section:
        board = self.board
        rows: list[Row] = [
            [skill.name, skill.weight, int(units.max()), self._amount(spent.sum() + others)]
            for skill, units, spent, others in zip(board.skills, board.units, board.spent, board.others, strict=True)
        ]
        note = "Each round buys the tasks that narrow the leaders' gaps most for their cost."
        return table("Where the money went", note, ["Skill", "Weight", "Tasks", "Spent"], rows)


def _range(gap: Estimate) -> str:
    return f"95% interval {percent(gap.low)} to {percent(gap.high)}"
