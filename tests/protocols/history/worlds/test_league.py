from sparring.content.worlds.league import (
    Appeal,
    Deduction,
    Match,
    MisconductRuling,
    Remission,
    State,
    Walkover,
)
from tests.support.world_steps import advance, happen


def test_streaks_appeals_and_sanctions_move_the_table():
    opening = {"points": (20, 20), "difference": (0, 0), "demerits": (0, 70), "streak": (1, 2)}
    state = State({"team": ["A", "B"]}, {name: {"A": a, "B": b} for name, (a, b) in opening.items()})
    state.now = 1

    happen(state, {1: Match("A", "B", 30, 24), 2: Match("B", "A", 20, 23), 3: Appeal(2), 4: Walkover("B", "A")})
    assert (state.points, state.difference) == ({"A": 20 + 3 + 5 - 5 + 5, "B": 23}, {"A": 16, "B": -16})

    happen(state, {5: Match("A", "B", 25, 25), 6: Deduction("A", 9), 7: Remission(6, 4), 8: MisconductRuling("B", 35)})
    assert not any(event.guard(state) for event in (Appeal(2), Appeal(4), Appeal(5), Remission(6, 6)))
    advance(state, 3)
    assert (state.points, state.demerits["B"], state.streak["A"]) == ({"A": 24, "B": 20}, 5, 0)

    assert Appeal(1).guard(state)
    advance(state)
    assert not Appeal(1).guard(state)
