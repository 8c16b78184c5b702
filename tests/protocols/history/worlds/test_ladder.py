from sparring.content.worlds.ladder import FailedChallenge, State, Upset, climb_to_top, out_of_order, weeks_to_lead
from tests.support.world_steps import advance, happen, opened


def test_a_result_decides_who_defends_next():
    state = opened(State, "player", "ABCD", chips=(100, 100, 100, 100), prize=(0, 0, 0, 0))
    happen(state, {1: Upset("C", "two rungs", 30), 2: FailedChallenge("D", "one rung", 10)})
    advance(state)
    happen(state, {3: Upset("B", "two rungs", 20)})
    assert state.chips == {"A": 70, "B": 130, "C": 110, "D": 90}
    assert not Upset("C", "two rungs", 5).guard(state)

    assert out_of_order(state) == (1, 20)
    assert weeks_to_lead(state) == ("B", 2, 6 + 50)
    assert climb_to_top(state, "D") == (2, 90 + 55 + 65)
