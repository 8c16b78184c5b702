from sparring.content.worlds.insurance import (
    Claim,
    Hailstorm,
    Renewal,
    State,
    capped_payouts,
    exhausting_hailstorm,
    net_beneficiary,
)
from tests.support.world_steps import advance, happen, opened


def test_payouts_pass_the_deductible_and_the_cap_and_are_levied_on_all():
    state = opened(State, "farm", "AB", balance=(100, 100), deductible=(50, 0), cover=(300, 40), risk=(3, 5))
    happen(state, {1: Claim("A", 151), 2: Hailstorm(100)})
    assert (state.balance, state.cover) == ({"A": 260, "B": 140}, {"A": 140, "B": 0})
    assert not Claim("B", 90).guard(state)
    advance(state)  # 200 is split 5 to 6
    assert state.balance == {"A": 260 - 90, "B": 140 - 109}

    happen(state, {3: Renewal("A", 30)})
    assert capped_payouts(state) == (1, 40)
    assert net_beneficiary(state) == ("A", 70)
    assert exhausting_hailstorm(state) == (30 + 175,)
