from copy import deepcopy

from sparring.content.worlds.tracing import Meeting, PositiveTest, State, after_trace, chain_of_contact, widest_trace
from tests.support.world_steps import advance, happen, opened


def test_a_trace_follows_meetings_in_order_for_three_days():
    state = opened(
        State, "person", "ABCD", score=(0, 260, 0, 0), minutes=(0, 0, 0, 0), status=("free", "free", "free", "free")
    )
    happen(state, {1: Meeting("B", "C", 30), 2: Meeting("A", "B", 50), 3: Meeting("B", "C", 21)})
    happen(state, {4: Meeting("C", "D", 40), 5: PositiveTest("A", 10)})
    advance(state)
    assert state.score == {"A": 10, "B": 260 + 50 - 200, "C": 10, "D": 0}
    assert not Meeting("A", "B", 5).guard(state)

    assert chain_of_contact(state, "D") == (2, 10)
    assert after_trace(deepcopy(state), "A") == (0, 130 + 60)
    advance(state)
    assert widest_trace(state) == ("B", 30 + 50 + 21 + 20)
    advance(state)
    assert widest_trace(state) == ("A", 0)
