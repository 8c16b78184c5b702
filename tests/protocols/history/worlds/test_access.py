from sparring.content.worlds import access


def test_revocation_cascades_and_grants_expire():
    state = access.State(
        {"user": ["A", "B", "C"], "group": ["Ops"]},
        {
            "quota": {"A": 100, "B": 100, "C": 100},
            "usage": {"A": 0, "B": 0, "C": 0},
            "group": {"A": "Ops", "B": "Ops", "C": "Ops"},
            "base": {"Ops": 100},
        },
    )
    state.now = 2
    for state.record, event in enumerate(
        [
            access.Grant("A", 90),
            access.Delegation(1, "B", 50),
            access.Delegation(2, "C", 20),
            access.Upload("C", 115),
            access.PolicyChange("Ops", 105),
        ],
        1,
    ):
        assert event.guard(state)
        event.apply(state)
    assert state.quota == {"A": 145, "B": 135, "C": 125}

    access.Revocation(2).apply(state)
    assert not access.Delegation(3, "A", 1).guard(state)
    for state.now in (2, 3, 4):
        state.close()
    assert (state.quota, state.usage["C"]) == ({"A": 195, "B": 105, "C": 105}, 52)

    state.now = 5
    state.close()
    assert state.quota["A"] == 105
