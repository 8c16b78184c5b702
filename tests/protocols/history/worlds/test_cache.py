from copy import deepcopy

from sparring.content.worlds.cache import Purge, Request, State, full_scan, last_to_go, room_made
from tests.support.world_steps import happen, opened


def test_an_eviction_is_charged_to_the_files_that_stay():
    state = opened(State, "file", "ABC", size=(150, 150, 120), credit=(0, 0, 0), traffic=(0, 0, 0))
    happen(state, {1: Request("A", 50), 2: Request("B", 30), 3: Request("C", 35), 4: Request("C", 5)})
    assert (state.credit, state.traffic) == ({"A": 50 - 30, "B": 0, "C": 40}, {"A": 150, "B": 150, "C": 120})
    assert not Purge("B").guard(state)

    assert last_to_go(deepcopy(state)) == ("C", 20)
    assert [room_made(deepcopy(state), size) for size in (130, 131)] == [(0, 60), (1, 20)]
    assert full_scan(state, 10) == (1, 420 + 150)
