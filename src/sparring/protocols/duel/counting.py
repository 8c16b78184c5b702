"""Which plays count in an author's difficulty and lift."""

from collections.abc import Collection, Sequence

import numpy as np

from sparring.protocols.duel.grid import Grid, Mask


def counted_plays(grid: Grid, authors: Sequence[str], solvers: Sequence[str], programs: Collection[str] = ()) -> Mask:
    """A mask for `Grid.where`. `authors` names the author of each row, and `solvers` names the columns.

    An author could throw its own plays, so they are left out, unless it is the only solver. Anyone can write a task
    that nobody can do, so an environment counts only once another solver has won it, with the hint or without.
    A program follows the author's own policy, so its win shows this only where no other model plays.
    """
    others = (np.array(authors, dtype=str)[:, None] != np.array(solvers)) | (len(solvers) == 1)
    other_models = others & np.array([solver not in programs for solver in solvers])
    witnesses = np.where(other_models.any(axis=1, keepdims=True), other_models, others)
    won = ((grid.plain == 1) | (grid.second == 1)).any(axis=2)
    counted: Mask = others & (won & witnesses).any(axis=1, keepdims=True)
    return counted[:, :, None]
