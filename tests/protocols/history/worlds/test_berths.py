from sparring.content.worlds.berths import Arrival, Reberthing, Sailing, State, best_sailing, compaction, ships_that_fit
from tests.support.world_steps import happen, opened


def test_a_ship_takes_the_tightest_gap_and_gaps_merge():
    state = opened(State, "line", "AB", moored=(0, 0), debt=(0, 0))
    happen(state, {1: Arrival("A", 100), 2: Arrival("B", 200), 3: Arrival("A", 50), 4: Arrival("B", 150)})
    happen(state, {5: Sailing(2), 6: Arrival("A", 90)})
    assert state.debt == {"A": 240 + 30 + 50, "B": 350 + 10 + 35}
    assert not Arrival("B", 201).guard(state)

    assert ships_that_fit(state, 60) == (3, 20)
    assert compaction(state) == (3, 3 * 200)
    assert best_sailing(state) == ("A", 300)

    happen(state, {7: Reberthing(3), 8: Sailing(1)})
    assert Arrival("B", 200).guard(state) and not Arrival("B", 201).guard(state)
