"""Decides which plays count, and lays them out for scoring."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from sparring.protocols.duel.grid import Grid, Mask
from sparring.protocols.duel.history import CONDITIONS, History, Round
from sparring.protocols.duel.layout import DuelJob, Layout
from sparring.stats.intervals import Floats

_PLAIN, _HINTED, _PLACEBO = range(len(CONDITIONS))


@dataclass(frozen=True)
class Board:
    """`scored` are the admitted environments, in the order of the grids' rows; `solvers` of their columns."""

    histories: Sequence[History]
    scored: Sequence[History]
    rounds: Sequence[Round]
    solvers: Sequence[str]
    models: Sequence[int]  # the columns that are not programs, or all if all are
    grid: Grid
    counted: Mask  # by environment and solver: whether its plays count in the author's scores
    before: Grid
    placebo: Grid
    turns: Grid
    played: Floats  # every unhinted play, shared or not
    held_back: Sequence[str]
    planned: int  # unhinted plays for each solver, once the run is complete
    sampled: bool = False  # `before` holds the scouts' plays, on other seeds than `grid`

    @property
    def authors(self) -> list[str]:
        return list(dict.fromkeys(history.author for history in self.histories))

    @property
    def domains(self) -> list[str]:
        return sorted({history.domain for history in self.histories})

    def by(self, author: str) -> Mask:
        return np.array([history.author == author for history in self.scored], dtype=bool)

    def within(self, domain: str) -> Mask:
        return np.array([history.domain == domain for history in self.scored], dtype=bool)

    def solver(self, name: str) -> Grid:
        return self.grid.only(solvers=[self.solvers.index(name)])

    def author(self, name: str, grid: Grid | None = None) -> Grid:
        """The plays that count in an author's scores, in the scored round or in another grid."""
        return (grid or self.grid).where(self.counted).only(self.by(name))

    @property
    def uncounted(self) -> Mask:
        """The environments that were played, and do not count in their authors' scores."""
        return np.asarray(~np.isnan(self.grid.plain).all(axis=(1, 2)) & ~self.counted.any(axis=(1, 2)))

    @property
    def unsolved(self) -> Mask:
        """The environments that no model passed without the hint."""
        plain = self.grid.plain[:, list(self.models)]
        unsolved: Mask = (plain == 0).any(axis=(1, 2)) & ~(plain == 1).any(axis=(1, 2))
        return unsolved


def _ahead_of_their_turn(histories: Sequence[History], solving: Collection[str]) -> set[str]:
    """While a solver is still writing, the others' environments count only up to one more than it has finished."""
    finished: dict[str, list[str]] = {history.author: [] for history in histories}
    for history in histories:
        if history.status != "pending":
            finished[history.author].append(history.name)
    slowest = min((len(finished[h.author]) for h in histories if h.unwritten and h.author in solving), default=None)
    return set() if slowest is None else {name for names in finished.values() for name in names[slowest + 1 :]}


def _scouts_grid(scored: Sequence[History], solvers: int) -> Grid:
    """An environment that has no countermove was not scouted, and has no plays here."""
    count = max((history.scouted.shape[2] for history in scored if history.scouted is not None), default=0)
    plays = np.full((len(scored), len(CONDITIONS), solvers, max(1, count)), np.nan)
    for row, history in zip(plays, scored, strict=True):
        if history.scouted is not None:
            row[:, :, : history.scouted.shape[2]] = history.scouted
    return Grid(plays[:, _PLAIN], plays[:, _HINTED])


def lay_out(histories: Sequence[History], job: DuelJob, excluded: Collection[tuple[str, int]]) -> Board:
    """An instance counts once every solver that has played at all has played it, so all meet the same ones."""
    layout = Layout.of(job)
    scored = [history for history in histories if history.status == "admitted"]
    shape = (len(scored), len(CONDITIONS), len(layout.solvers), len(layout.seeds))
    kept = np.array([[(h.name, seed) not in excluded for seed in layout.seeds] for h in scored], dtype=bool)
    kept = kept.reshape(len(scored), 1, 1, len(layout.seeds))

    def stacked(arrays: Sequence[Floats]) -> Floats:
        return np.where(kept, np.array(arrays).reshape(shape), np.nan)

    first = stacked([history.rounds[0].passed for history in scored])
    sampled = any(history.scouted is not None for history in scored)
    begun = stacked([history.rounds[-1].passed for history in scored]) if sampled else first
    active = np.flatnonzero(~np.isnan(begun[:, _PLAIN]).all(axis=(0, 2)))

    solvers = list(job.config.models)
    ahead = _ahead_of_their_turn(histories, [solvers[column] for column in active])
    in_turn = np.array([history.name not in ahead for history in scored], dtype=bool)[:, None, None]

    def shared(plays: Floats, second: int) -> Grid:
        everyone = ~np.isnan(plays[:, _PLAIN][:, active].sum(axis=1))[:, None]
        return Grid(plays[:, _PLAIN], plays[:, second]).where(everyone & in_turn)

    def is_played(round_: Round) -> bool:
        there = ~np.isnan(round_.passed[: len(layout.conditions), active])
        return bool(there.all(axis=(0, 1)).any())

    rounds = [next(filter(is_played, reversed(history.rounds)), history.rounds[0]) for history in scored]
    last = stacked([round_.passed for round_ in rounds])
    left_out = {
        *excluded,
        *((h.name, seed) for h, r in zip(scored, rounds, strict=True) for seed in r.unproven),
    }
    to_come = sum(history.status == "pending" for history in histories)
    grid, before = shared(last, _HINTED), shared(first, _HINTED)
    if sampled:
        before = _scouts_grid(scored, len(solvers)).only(np.asarray(~np.isnan(grid.plain).all(axis=(1, 2))))
    return Board(
        histories,
        scored,
        rounds,
        solvers=solvers,
        models=[layout.solvers.index(model) for model in layout.models or layout.solvers],
        grid=grid,
        counted=layout.counted(grid, [history.author for history in scored], solvers),
        before=before,
        placebo=shared(last, _PLACEBO),
        turns=shared(stacked([round_.turns for round_ in rounds]), _HINTED),
        played=last[:, _PLAIN],
        held_back=[history.name for history in scored if history.name in ahead],
        planned=(len(scored) + to_come) * len(layout.seeds) - len(left_out),
        sampled=sampled,
    )
