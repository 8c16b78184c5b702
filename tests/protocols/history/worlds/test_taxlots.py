from sparring.content.worlds.taxlots import (
    Gift,
    Purchase,
    Sale,
    State,
    oldest_or_newest,
    paper_losses,
    tax_on_liquidation,
)
from tests.support.world_steps import happen, opened


def test_the_oldest_shares_go_first_and_a_loss_shelters_anothers_gain():
    state = opened(State, "account", "AB", holding=(10, 10), basis=(200, 500), tax=(0, 0))
    happen(state, {1: Purchase("A", 10, 30), 2: Gift("A", "B", 15), 3: Sale("B", 12, 40), 4: Sale("A", 5, 47)})
    assert state.basis == {"A": 0, "B": 8 * 20 + 5 * 30}
    assert state.tax == {"A": 7, "B": 0}  # on a gain of 85, less a loss of 60

    assert oldest_or_newest(state, "B", 6) == ("lower", 170 - 120)
    assert paper_losses(state, 25) == (5, 25)
    assert tax_on_liquidation(state, 40) == (7 + 53,)
