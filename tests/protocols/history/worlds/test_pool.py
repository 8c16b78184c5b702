from sparring.content.worlds.pool import (
    AmberSale,
    Deposit,
    Redemption,
    State,
    exit_to_amber,
    sale_needed,
    slippage_paid,
)
from tests.support.world_steps import happen, opened


def test_a_swap_changes_what_shares_cost_and_fetch():
    state = opened(State, "wallet", "AB", amber=(1000, 1000), jade=(1000, 1000), shares=(300, 500))
    happen(state, {1: AmberSale("A", 502), 2: Deposit("B", 250), 3: Redemption("A", 110)})
    assert state.amber == {"A": 498 + 275, "B": 750}
    assert state.jade == {"A": 1600 + 263, "B": 1000 - 239}
    assert state.shares == {"A": 190, "B": 600}

    assert slippage_paid(state, "A") == (753 - 600,)
    assert sale_needed(state, 376) == (468,)  # from reserves of 2477 and 2376
    assert exit_to_amber(state, "A") == (773 + 475 + 1094,)
