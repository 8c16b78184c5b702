from sparring.content.worlds import lab


def test_liquid_carries_cells_and_contamination():
    state = lab.State(
        {"flask": ["A", "B", "C"], "reagent": ["dye"]},
        {
            "volume": {"A": 200, "B": 100, "C": 100},
            "cells": {"A": 90, "B": 50, "C": 180},
            "status": {"A": "clean", "B": "clean", "C": "clean"},
            "stock": {"dye": 60},
        },
    )
    for state.record, event in enumerate(
        [lab.Assay("A", "dye", 30), lab.Contamination("A"), lab.Split("A", "B", 85), lab.Pooling("A", "B")], 1
    ):
        assert event.guard(state)
        event.apply(state)
    assert (state.volume, state.cells) == ({"A": 0, "B": 270, "C": 100}, {"A": 0, "B": 127, "C": 180})
    assert (state.status, state.stock) == ({"A": "empty", "B": "contaminated", "C": "clean"}, {"dye": 47})
    assert not lab.Assay("B", "dye", 10).guard(state)

    lab.Reseeding("A", 42).apply(state)
    state.close()
    assert state.cells == {"A": 52, "B": 96, "C": 200}
