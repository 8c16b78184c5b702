from sparring.content.worlds.proxies import Appointment, Sale, State, after_walkout, final_voter, weight_lost
from tests.support.world_steps import happen, opened


def test_weight_flows_up_a_chain_and_is_rounded_at_each_step():
    state = opened(State, "member", "ABC", holding=(100, 50, 30), weight=(100, 50, 30))
    happen(state, {1: Appointment("A", "B"), 2: Appointment("B", "C"), 3: Sale("A", "C", 15)})
    assert state.weight == {"A": 85, "B": 50 + 76, "C": 45 + 113}
    assert not Appointment("C", "A").guard(state)

    assert final_voter(state, "A") == ("C", 3, 158)
    assert weight_lost(state) == (1, 180 - 158)
    assert after_walkout(state, "C") == ("B", 126)
