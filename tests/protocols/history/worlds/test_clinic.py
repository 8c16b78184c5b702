from sparring.content.worlds import clinic


def test_doses_follow_the_patient_and_stay_under_the_cap():
    state = clinic.State(
        {"patient": ["Ann"], "bay": ["Ash", "Elm"]},
        {
            "level": {"Ann": 20},
            "balance": {"Ann": 0},
            "bay": {"Ann": "Ash"},
            "cap": {"Ann": 120},
            "clearance": {"Ann": 25},
            "cupboard": {"Ash": 200, "Elm": 100},
        },
    )
    for state.record, event in enumerate(
        [
            clinic.Prescription("Ann", 200),
            clinic.ScheduledDose(1, 70),
            clinic.Transfer("Ann", "Elm"),
            clinic.RescueDose("Ann", 40),
            clinic.Dialysis("Ann", 40),
        ],
        1,
    ):
        assert event.guard(state)
        event.apply(state)
    assert (state.level, state.balance, state.cupboard) == ({"Ann": 90}, {"Ann": 130}, {"Ash": 130, "Elm": 60})
    assert [clinic.ScheduledDose(1, mg).guard(state) for mg in (10, 11)] == [True, False]

    state.close()
    assert state.level == {"Ann": 68}
    assert [clinic.ScheduledDose(1, mg).guard(state) for mg in (60, 61)] == [True, False]

    clinic.Prescription("Ann", 90).apply(state)
    assert state.balance == {"Ann": 90}
    assert not clinic.ScheduledDose(1, 10).guard(state)
