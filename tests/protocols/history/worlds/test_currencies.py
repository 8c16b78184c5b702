from sparring.content.worlds.currencies import (
    Exchange,
    OvernightOrder,
    RateCut,
    State,
    best_cross_rate,
    largest_exchange,
    tills_in_one_currency,
)
from tests.support.world_steps import advance, happen, opened


def test_overnight_orders_go_at_the_closing_rate_or_lapse():
    state = opened(State, "currency", "XY", till=(1000, 500), rate=(60, 90), commission=(0, 0))
    happen(state, {1: Exchange("X", "Y", 301), 2: OvernightOrder("X", "Y", 400), 3: OvernightOrder("X", "Y", 100)})
    assert state.till == {"X": 1301, "Y": 300}
    advance(state)  # at 60 to 92, the first order takes 260 and the second would take 65
    assert (state.till, state.commission["Y"]) == ({"X": 1701, "Y": 40}, 4 + 6)

    happen(state, {4: RateCut("X", 10)})
    advance(state)  # the rates are 50 and 94
    assert tills_in_one_currency(state, "X") == (1701 + 75,)
    assert largest_exchange(state, "X", "Y") == (77,)
    assert best_cross_rate(state, "Y", "X") == (2, 1880)
