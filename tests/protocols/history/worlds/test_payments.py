from sparring.content.worlds.payments import (
    Chargeback,
    DisputeWin,
    Payment,
    Payout,
    Refund,
    State,
    TariffChange,
)
from tests.support.world_steps import advance, happen


def test_a_payment_from_capture_to_dispute():
    opening = {"pending": 0, "available": 10, "fees": 0, "tariff": "Starter", "delay": 1}
    state = State({"merchant": ["A"]}, {name: {"A": value} for name, value in opening.items()})
    state.now = 1

    def figures():
        return state.pending["A"], state.available["A"], state.fees["A"]

    happen(state, {1: Payment("A", 250), 2: Refund(1, 40), 3: TariffChange("A", "Growth")})
    advance(state)
    assert figures() == (210, 10, 0)
    assert not Chargeback(1).guard(state)

    advance(state)
    assert figures() == (0, 213, 7)  # 3% of 210 is 6.3

    happen(state, {4: Refund(1, 10), 5: Payout("A", 150), 6: Chargeback(1)})
    assert figures() == (0, 53 - 200 - 15, 22)
    happen(state, {7: DisputeWin(1)})
    assert figures() == (0, 38, 22)
    assert not Refund(1, 39).guard(state)

    advance(state, 5)
    assert Refund(1, 38).guard(state)  # day 8 is the 7th after its own
    advance(state)
    assert not Refund(1, 38).guard(state)
