from copy import deepcopy

from sparring.content.worlds.orderbook import (
    BuyOrder,
    Repricing,
    SellOrder,
    State,
    average_trade_price,
    net_seller,
    sweep_the_book,
)
from tests.support.world_steps import advance, happen, opened


def test_orders_fill_by_price_and_then_by_time():
    state = opened(State, "trader", "ABC", cash=(1000, 1000, 1000), stock=(50, 50, 50))
    happen(state, {1: SellOrder("A", 10, 25), 2: SellOrder("B", 10, 22), 3: SellOrder("B", 10, 25)})
    happen(state, {4: BuyOrder("C", 15, 30)})
    assert state.cash == {"A": 1125, "B": 1220, "C": 655}
    happen(state, {5: Repricing(1, 25), 6: BuyOrder("C", 4, 25)})  # order 1 has lost its place
    assert state.cash == {"A": 1125, "B": 1320, "C": 555}

    assert net_seller(state, "C", "B") == ("B", 14)
    assert average_trade_price(state) == (19, 2342)
    advance(state)
    assert sweep_the_book(deepcopy(state), "C", 13) == (11, 555 - 11 * 25)
    advance(state)
    assert state.stock == {"A": 45, "B": 36, "C": 69}
