from copy import deepcopy

from sparring.content.worlds.press import Booking, PrintRun, State, first_served, sheets_ahead, total_wait
from tests.support.world_steps import advance, happen, opened


def test_age_decides_who_is_next_but_only_a_new_priority_displaces():
    state = opened(State, "client", "AB", backlog=(0, 0), stock=(0, 0))
    happen(state, {1: Booking("A", 100, 10), 2: Booking("B", 50, 25)})
    advance(state)
    happen(state, {3: Booking("B", 40, 26), 4: PrintRun(60)})
    assert (state.backlog, state.stock) == ({"A": 100 + 20, "B": 30}, {"A": 0, "B": 60})
    assert not PrintRun(151).guard(state)

    assert total_wait(state) == (2, 30 + 150)
    assert [sheets_ahead(deepcopy(state), priority) for priority in (10, 46, 47)] == [(2, 150), (1, 30), (0, 0)]
    assert first_served(state) == ("B", 30)
