from sparring.content.worlds.auctions import (
    Bid,
    Hammer,
    State,
    median_hammer_price,
    proxy_savings,
    richest_after_hammers,
)
from tests.support.world_steps import happen


def test_the_second_highest_bid_sets_the_price():
    lot = {"leader": {"D": "nobody"}, "maximum": {"D": 0}, "price": {"D": 20}, "sales": {"D": 0}}
    state = State({"bidder": list("ABC"), "department": ["D"]}, {"balance": dict.fromkeys("ABC", 500), **lot})
    happen(state, {1: Bid("A", "D", 100), 2: Bid("B", "D", 60)})
    assert (state.leader["D"], state.price["D"]) == ("A", 65)
    happen(state, {3: Bid("B", "D", 100)})
    assert (state.leader["D"], state.price["D"]) == ("A", 100)
    happen(state, {4: Bid("C", "D", 180), 5: Hammer("D"), 6: Bid("B", "D", 70)})
    assert (state.balance, state.sales["D"], state.price["D"]) == ({"A": 510, "B": 440, "C": 395}, 105, 53)

    assert proxy_savings(state, "C") == (1, 180 - 105)
    assert richest_after_hammers(state) == ("A", 515)
    assert median_hammer_price(state) == (2, 53)
