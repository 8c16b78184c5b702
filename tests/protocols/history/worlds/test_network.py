from copy import deepcopy

from sparring.content.worlds.network import Failure, State, Transfer, best_route, broadcast, dearest_route
from tests.support.world_steps import advance, happen, opened


def test_traffic_takes_the_lighter_way_that_is_open():
    state = opened(State, "router", "ABCD", load=(10, 20, 5, 5), balance=(0, 0, 0, 0))
    happen(state, {1: Transfer("A", "C", 21), 2: Failure("D")})
    assert state.load == {"A": 10 + 8, "B": 20 + 8, "C": 26 + 8, "D": 0}
    assert state.balance == {"A": -10, "B": 0, "C": 0, "D": 10}

    assert best_route(state, "A", "D") == (3, 80)
    assert dearest_route(state) == (6, 80)
    assert broadcast(deepcopy(state), "B", 10) == ("B", 28 + 20)

    advance(state)
    assert state.load == {"A": 15, "B": 23, "C": 28, "D": 0}
    happen(state, {3: Failure("B")})
    assert not Transfer("A", "C", 5).guard(state)
