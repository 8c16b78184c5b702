from copy import deepcopy

from sparring.content.worlds.railyard import (
    Arrival,
    Extraction,
    Shunt,
    State,
    Train,
    buried_wagon,
    greedy_train,
    trains_to_clear,
)
from tests.support.world_steps import happen, opened


def test_only_the_front_wagon_moves():
    state = opened(State, "siding", "AB", standing=(50, 20), dispatched=(0, 0))
    happen(state, {1: Arrival("A", 30), 2: Arrival("A", 70), 3: Arrival("A", 10)})
    happen(state, {4: Shunt("A", "B", "two wagons"), 5: Arrival("B", 40)})
    assert buried_wagon(state, "B") == (1, 40)
    assert trains_to_clear(deepcopy(state), "B", 100) == (2, 70 + 10 + 20)
    assert greedy_train(deepcopy(state)) == ("A", 40 + 70 + 30 + 50)

    happen(state, {6: Extraction("B", "A"), 7: Train("A", 100)})
    assert (state.standing, state.dispatched) == ({"A": 50, "B": 30}, {"A": 40 + 30, "B": 70})
    assert not Train("A", 49).guard(state)
