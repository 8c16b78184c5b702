from copy import deepcopy

from sparring.content.worlds.branches import (
    Addition,
    CherryPick,
    Deletion,
    Merge,
    State,
    merge_all,
    merge_base,
    unshared_work,
)
from tests.support.world_steps import happen, opened


def test_a_commit_counts_once_and_diverged_branches_need_a_fix_up():
    state = opened(State, "branch", "ABC", lines=(100, 100, 100), lag=(0, 0, 0))
    happen(state, {1: Addition("A", 60), 2: Deletion("B", 20), 3: Merge("A", "B"), 4: CherryPick(2, "C")})
    assert (state.lines, state.lag) == ({"A": 160, "B": 140 + 11, "C": 80}, {"A": 20 + 11, "B": 0, "C": 60 + 11})
    assert not Merge("A", "B").guard(state)

    assert merge_base(state, "A", "C") == (1, 1, 100)
    assert unshared_work(state, "B") == (1, 140)
    assert merge_all(deepcopy(state), "C") == (80 + 60 + 11 + 11 + 6,)

    happen(state, {5: Merge("B", "A")})
    assert state.lines["A"] == 151
