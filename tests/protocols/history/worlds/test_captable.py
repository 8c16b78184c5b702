from sparring.content.worlds.captable import (
    Buyback,
    Note,
    Round,
    State,
    controlling_bloc,
    exit_proceeds,
    shares_to_majority,
)
from tests.support.world_steps import advance, happen, opened


def test_a_round_converts_the_notes_at_a_discount():
    state = opened(State, "investor", "AB", shares=(3000, 2000), notes=(0, 190), invested=(0, 0))
    advance(state)
    happen(state, {1: Round("A", 1000, 10000)})
    assert state.shares == {"A": 3500, "B": 2124}  # 199 dollars at 1.60 a share
    happen(state, {2: Buyback("A", 1000, 8000), 3: Note("B", 100)})
    assert (state.shares["A"], state.invested) == (3500 - 703, {"A": 0, "B": 100})

    assert exit_proceeds(state, "B", 10042) == (200 + 2 * 2124,)
    assert [controlling_bloc(state, percent) for percent in (56, 57)] == [(1, 2797), (2, 4921)]
    assert shares_to_majority(state, "B") == (43, 2797 - 2124 + 1)
