from sparring.content.worlds import fleet


def test_trips_burn_fuel_by_load_until_a_service_is_due():
    state = fleet.State(
        {"lorry": ["Rusty"], "depot": ["A", "B"]},
        {
            "fuel": {"Rusty": 100},
            "mileage": {"Rusty": 560},
            "location": {"Rusty": "A"},
            "pallets": {"A": 40, "B": 5},
            "diesel": {"A": 300, "B": 80},
            "milepost": {"A": 20, "B": 90},
        },
    )
    for state.record, event in enumerate(
        [fleet.Haul("Rusty", "B", 12), fleet.Refuelling("Rusty", 50), fleet.EmptyRun("Rusty", "A")], 1
    ):
        assert event.guard(state)
        event.apply(state)
    assert (state.fuel, state.mileage) == ({"Rusty": 100 - 30 + 50 - 21}, {"Rusty": 700})
    assert (state.pallets, state.diesel) == ({"A": 28, "B": 17}, {"A": 300, "B": 30})
    assert not fleet.EmptyRun("Rusty", "B").guard(state)

    fleet.Service("Rusty").apply(state)
    assert [fleet.Haul("Rusty", "B", load).guard(state) for load in (28, 29)] == [True, False]
