from sparring.content.worlds.review import Approval, Merge, PullRequest, Push, Revert, State
from tests.support.world_steps import happen


def test_a_merge_conflicts_with_its_rival_whose_push_clears_its_approvals():
    counts = {name: dict.fromkeys("ABC", 0) for name in ("unmerged", "shipped", "credit")}
    state = State({"developer": list("ABC"), "module": ["m"]}, {**counts, "size": {"m": 500}, "quorum": {"m": 2}})

    happen(state, {1: PullRequest("A", "m", 100), 2: PullRequest("B", "m", 30), 3: Approval("B", 1)})
    assert not any(event.guard(state) for event in (Merge(1), Approval("A", 1), Approval("B", 1)))

    happen(state, {4: Approval("C", 1), 5: Approval("A", 2), 6: Approval("C", 2), 7: Merge(1)})
    assert not Merge(2).guard(state)
    happen(state, {8: Push(2, 5)})
    assert (state.credit, state.unmerged) == ({"A": 0, "B": 100, "C": 100}, {"A": 0, "B": 35, "C": 0})

    happen(state, {9: Approval("A", 2), 10: Approval("C", 2), 11: Merge(2)})
    assert (state.size["m"], state.credit) == (635, {"A": 35, "B": 100, "C": 135})
    happen(state, {12: Revert(2)})
    assert (state.size["m"], state.shipped, state.credit["C"]) == (600, {"A": 100, "B": 0, "C": 0}, 100)
    assert not Revert(1).guard(state)
