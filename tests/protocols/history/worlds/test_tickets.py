from sparring.content.worlds.tickets import Escalation, Merge, Reopening, Resolution, State, Submission
from tests.support.world_steps import advance, happen


def test_tickets_are_routed_merged_aged_and_reopened():
    state = State(
        {"agent": ["A", "B"], "client": ["X"]},
        {"workload": {"A": 0, "B": 0}, "score": {"A": 0, "B": 0}, "credit": {"X": 0}, "window": {"X": 1}},
    )
    state.now = 1
    happen(state, {1: Submission("X", 95)})
    advance(state)
    happen(state, {2: Submission("X", 40), 3: Submission("X", 30)})
    assert (state.workload, state.credit) == ({"A": 95, "B": 70}, {"X": 0})

    happen(state, {4: Merge(1, 2), 5: Escalation(2, "A", 12)})
    assert not Escalation(2, "B", 12).guard(state)
    advance(state)
    assert (state.workload, state.credit) == ({"A": 40 + 47 + 12, "B": 30}, {"X": 19})  # #2 took the deadline of #1

    happen(state, {6: Resolution(2), 7: Resolution(3), 8: Reopening(2, 60)})
    advance(state, 3)
    assert (state.score, state.credit) == ({"A": 49 - 60, "B": 30}, {"X": 19 + 3 * 6})
    assert Reopening(3, 20).guard(state)
    advance(state)
    assert not Reopening(3, 20).guard(state)
