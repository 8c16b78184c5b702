from sparring.content.worlds.royalties import (
    Advance,
    Earning,
    Relicensing,
    State,
    after_a_hit,
    best_feeder,
    kept_by_distance,
)
from tests.support.world_steps import happen, opened


def test_an_earning_cascades_until_it_would_come_round_again():
    state = opened(State, "song", "ABC", payable=(0, 0, 0), unrecouped=(0, 100, 0), source="BCA", cut=(50, 30, 40))
    happen(state, {1: Earning("A", 1001)})
    assert state.payable == {"A": 501, "B": 350 - 100, "C": 150}
    happen(state, {2: Relicensing("B", "A", 20), 3: Earning("C", 200), 4: Advance("A", 100)})
    assert state.payable == {"A": 501 + 40, "B": 250 + 40, "C": 150 + 120}

    assert best_feeder(state, "B") == ("A", 350)
    assert kept_by_distance(state) == (350 + 40, 150 + 40)
    assert after_a_hit(state, "B", 300) == (2, 1101 + 240)
