from sparring.content.worlds import budget


def test_overruns_levies_and_claw_backs_reach_the_reserve():
    state = budget.State(
        {"department": ["Art", "Law"], "supplier": ["Acme"]},
        {
            "available": {"Art": 200, "Law": 90},
            "committed": {"Art": 0, "Law": 0},
            "allowance": {"Art": 20, "Law": 30},
            "faculty": {"Art": "East", "Law": "West"},
            "reserve": {"East": 50, "West": 40},
        },
    )
    for state.record, event in enumerate(
        [
            budget.Commitment("Art", "Acme", 60),
            budget.Invoice(1, 75),
            budget.Commitment("Law", "Acme", 40),
            budget.Invoice(3, 31),
            budget.Transfer("Art", "Law", 69),
        ],
        1,
    ):
        assert event.guard(state)
        event.apply(state)
    assert (state.available, state.reserve) == ({"Art": 71, "Law": 122}, {"East": 41, "West": 40})
    assert not budget.Invoice(1, 10).guard(state)

    for state.now in (2, 3):
        state.close()
    assert (state.available, state.reserve) == ({"Art": 111, "Law": 156}, {"East": 41, "West": 66})
