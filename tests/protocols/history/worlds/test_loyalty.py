from sparring.content.worlds.loyalty import Extension, Gift, Shop, State, idle_weeks, longest_gold_run, next_to_lapse
from tests.support.world_steps import advance, happen, opened


def test_given_points_keep_their_week_and_lapse_to_the_others():
    state = opened(State, "member", "ABC", balance=(500, 100, 0), lapsed=(0, 0, 0))
    happen(state, {1: Shop("A", 10), 2: Shop("B", 10), 3: Gift("A", "B", 510), 4: Extension("B", 99)})
    assert state.balance == {"A": 20, "B": 620, "C": 0}
    advance(state, 2)
    assert (state.balance, state.lapsed["B"]) == ({"A": 20 + 125, "B": 20 + 10 + 89, "C": 125}, 501)

    assert next_to_lapse(state, "A") == (4, 20)
    assert longest_gold_run(state, "B") == (1, 1, 620)
    assert idle_weeks(state, "B", 2) == (5, 620)
