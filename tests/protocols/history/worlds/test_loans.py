from sparring.content.worlds.loans import Repayment, State, dearest_month, interest_compounded, payoff_plan
from tests.support.world_steps import advance, happen, opened


def test_one_borrowers_repayment_lowers_the_rate_for_all():
    state = opened(State, "borrower", "AB", principal=(1000, 3000), interest=(0, 10), limit=(4000, 4000))
    advance(state)
    assert state.interest == {"A": 20, "B": 70}
    happen(state, {1: Repayment("B", 570)})
    advance(state, 2)  # at a rate of 17
    assert (state.principal, state.interest) == ({"A": 1000 + 20 + 17 + 17, "B": 2500 + 43 + 43}, {"A": 0, "B": 0})

    assert dearest_month(state) == (1, 80)
    assert interest_compounded(state, "B") == (86,)
    assert payoff_plan(state, "A", 600) == (2, 454 + 7)
