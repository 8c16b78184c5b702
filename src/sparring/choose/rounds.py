"""The method: play a round, drop those that are clearly behind, and spend the next where it tells most."""

import contextlib
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from sparring.choose.board import DOLLARS, Board, Shares, read_shares
from sparring.choose.inputs import Plan, plan_choice, unbounded
from sparring.choose.records import PARTS, Logged, Skill
from sparring.choose.saving import part_folders, save_choice
from sparring.engine.accounts import read_accounts, read_outlays, spent_so_far
from sparring.engine.cluster.actors import Cluster
from sparring.engine.journal import FILE_NAME, Journal
from sparring.engine.writer import Writer
from sparring.errors import OverBudget, Stopped
from sparring.report.accounts import dollars
from sparring.report.sentences import listed
from sparring.runner.arguments import Arguments, Round
from sparring.runner.execution import Ended, Played, Watch, make_run_folder, play
from sparring.runner.stored import CHOICE, Execution
from sparring.text import count_of


async def conduct(arguments: Arguments, watch: Watch | None, cluster: Cluster | None) -> Ended:
    """Run or resume a choice. It validates first, so that bad input leaves no folder behind."""
    folder, plan = arguments.folder, None
    if not (folder / FILE_NAME).exists():
        plan = plan_choice(arguments, needs_keys=True)
        make_run_folder(folder, [PARTS])
    with contextlib.closing(Writer(folder)) as journal:
        plan = plan or plan_choice(arguments, needs_keys=True)
        choice, rounds, stopped = plan.choice, _Rounds(arguments, plan, journal, watch, cluster), None
        journal.set_meta({CHOICE: choice, **plan.raw.provenance(folder)})
        try:
            await rounds.play_to_the_end()
        except Stopped as error:
            # Once every model has a score, the end of the budget is an ending like any other.
            choice.over_budget = isinstance(error, OverBudget)
            stopped = None if choice.over_budget and all(rounds.board.scores().values()) else error
        choice.ended, choice.stopped = True, str(stopped) if stopped else None
        rounds.close()
        return Ended(save_choice(journal), stopped)


class _Rounds:
    """One execution of a choice. Each round of each skill is an execution of that part's run."""

    def __init__(
        self, arguments: Arguments, plan: Plan, journal: Writer, watch: Watch | None, cluster: Cluster | None
    ) -> None:
        self.choice, self.ready, self.journal = plan.choice, plan.ready, journal
        self.watch, self.cluster, self.tell = watch, cluster, arguments.tell or (lambda _: None)
        self.shares: Shares = {}
        self.unpriced: set[str] = set()
        self.executions: defaultdict[str, Execution] = defaultdict(Execution)  # by part, over all of the rounds

    @property
    def board(self) -> Board:
        return Board(self.choice, self.shares, is_priced=not self.unpriced)

    async def play_to_the_end(self) -> None:
        choice = self.choice
        if choice.budget is None and any(each.setup.design.dollars for each in self.ready.values()):
            self.tell("warning: there is no budget, so this goes on until the answer is known. --budget caps it.")
        await self._catch_up()
        while growing := self._next_round(board := self.board):
            names = [choice.contenders[model] for model in board.active]
            spent = f" {dollars(amount)} is spent." if (amount := self._spent()) else ""
            self.tell(f"Round {len(choice.rounds) + 1}: {count_of(len(names), 'model')} left: {listed(names)}.{spent}")
            try:
                for skill, size in growing:
                    await self._play(skill, size, board.active)
            finally:
                self._log(names)

    def _log(self, names: list[str]) -> None:
        """A round that bought nothing is left out."""
        rounds, tallies = self.choice.rounds, self.choice.tallies.values()
        calls = round(sum(calls for tally in tallies for *_, calls in tally.spent.values()))
        if calls > (rounds[-1].calls if rounds else 0):
            rounds.append(Logged(names, calls, self._spent()))

    async def _catch_up(self) -> None:
        """Play each skill's last round again. That is free, unless it was cut short or its tasks have changed."""
        stop = None
        for skill in self.choice.skills:
            if (tally := self.choice.tally(skill)).size:
                try:
                    await self._play(skill, min(tally.size, skill.part.most), tally.models)
                except OverBudget as error:  # the other skills' stored scores must still be read
                    stop = error
        if stop:
            raise stop
        for skill in self.choice.skills:  # a dropped model whose tasks have all been replaced starts again
            tally, shares = self.choice.tally(skill), self.shares.get(skill.name, {})
            for model, name in self.choice.contenders.items():
                if model not in tally.models and not shares.get(name):
                    tally.sizes.pop(model, None)

    def _next_round(self, board: Board) -> list[tuple[Skill, int]]:
        """The skills to play, each with its new size."""
        standing, now = board.standing, board.sizes[:, board.standing.active].min(axis=1)
        if not now.all():
            return [(skill, skill.part.first) for skill, size in zip(board.skills, now, strict=True) if not size]
        for skill, units in zip(board.skills, board.units, strict=True):
            if lacking := [board.names[model] for model in np.flatnonzero(standing.active & (units == 0))]:
                raise Stopped(f"No task of '{skill.name}' has given a score to {listed(lacking)}.")
        budget = self.choice.budget
        left = budget - self._spent() if budget is not None and board.measure == DOLLARS else math.inf
        sizes = standing.next_sizes(board.sizes, board.most, board.step_costs, left)
        if (sizes == now).all() and (standing.next_sizes(board.sizes, board.most, board.step_costs) > now).any():
            raise OverBudget("The budget is spent.")
        return [(skill, int(size)) for skill, size, old in zip(board.skills, sizes, now, strict=True) if size > old]

    async def _play(self, skill: Skill, size: int, models: list[str]) -> None:
        tally = self.choice.tally(skill)
        tally.size, tally.models, tally.complete = size, models, False
        self.journal.set_meta({CHOICE: self.choice})
        arguments = replace(self.ready[skill.part.name].arguments, round=self._round(skill, size, models))
        async with play(arguments, self.watch, self.cluster) as played:
            self._take_in(skill, played)
        if not played.stopped:
            tally.sizes |= {model: max(size, tally.sizes.get(model, 0)) for model in models}
        self.journal.set_meta({CHOICE: self.choice})
        if played.stopped:
            raise played.stopped

    def _round(self, skill: Skill, size: int, models: list[str]) -> Round:
        part, scale = skill.part, self.ready[skill.part.name].setup.protocol.scale
        elsewhere = self._spent(without=part.name)
        if part.key is None:
            return Round({}, {}, spent_elsewhere=elsewhere)
        tallies = [self.choice.tally(each) for each in part.skills]
        furthest = min(part.most, max(size for tally in tallies for size in (tally.size, *tally.sizes.values())))
        level = {scale.levels[0]: [skill.level]} if scale and scale.levels and part.levels else {}
        resting = self.choice.contenders.keys() - set(models)
        return Round({part.key: furthest}, {part.key: size, **level}, resting, elsewhere)

    def _take_in(self, skill: Skill, played: Played) -> None:
        """Read a part's scores, and put down to this skill whatever it has newly spent."""
        (journal, protocol, config, _), results, execution, _ = played
        part, tally = skill.part, self.choice.tally(skill)
        if results.metrics and math.inf in map(abs, (metric := protocol.compared(results)[0]).bounds):
            raise unbounded(protocol.name, metric.name)
        self.shares |= read_shares(part, protocol, results)
        tally.complete = execution.complete
        for model, name in self.choice.contenders.items():
            tally.scored.setdefault(model, set()).update(self.shares[skill.name].get(name, ()))
        others = [each for each in self.choice.tallies.values() if each.part == part.name and each is not tally]
        for model, outlay in read_outlays(journal, {model: model for model in config.names}, (), None).items():
            before = np.sum([(0, 0, 0), *(each.spent.get(model, (0, 0, 0)) for each in others)], axis=0)
            money, tokens, calls = np.maximum(np.subtract((outlay.dollars or 0, *outlay[1:]), before), 0).tolist()
            tally.spent[model] = money, tokens, calls
            self.unpriced |= {model} if outlay.dollars is None else set()
        whole = self.executions[part.name]
        whole.made, whole.asked = whole.made + execution.made, sorted({*whole.asked, *execution.asked})
        whole.stopped = execution.stopped or whole.stopped

    def _spent(self, without: str = "") -> float:
        """What counts against the budget, also in parts that have left the config."""
        players = {model: player for each in self.ready.values() for model, player in each.setup.players.items()}
        guesses, spent = {model: player.first_guess for model, player in players.items()}, 0.0
        for folder in part_folders(self.journal.folder):
            if folder.name != without:
                with Journal.read(folder) as journal:
                    spent += spent_so_far(journal, guesses)
        return spent

    def close(self) -> None:
        """Store how it ended. To each part's report, all of these rounds are one execution."""
        for part in self.choice.parts:
            if whole := self.executions.get(part.name):
                with contextlib.closing(Writer(part.folder(self.journal.folder))) as journal:
                    whole.complete = all(self.choice.tally(skill).complete for skill in part.skills)
                    whole.replayed = max(0, read_accounts(journal, {}).cost.calls - whole.made)
                    journal.set_meta({"execution": whole})
        self.choice.made = sum(whole.made for whole in self.executions.values())
        self.journal.set_meta({CHOICE: self.choice})
