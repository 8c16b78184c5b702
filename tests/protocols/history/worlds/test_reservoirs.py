from copy import deepcopy

from sparring.content.worlds.reservoirs import Inflow, PumpRun, Release, State, day_run_dry, lost_to_sea, storm_spill
from tests.support.world_steps import advance, happen, opened


def test_water_spills_and_seeps_down_the_chain():
    state = opened(State, "reservoir", "AB", stored=(500, 550), spilled=(0, 0), energy=(0, 0), capacity=(600, 600))
    happen(state, {1: Inflow("A", 200), 2: Release("B", 200)})
    assert state.spilled == {"A": 100, "B": 50}
    assert not PumpRun("B", 100).guard(state)
    happen(state, {3: Release("A", 100), 4: PumpRun("B", 100)})
    advance(state)
    assert (state.stored, state.energy) == ({"A": 570, "B": 400 - 20 + 30}, {"A": 60, "B": 120 - 100})

    assert lost_to_sea(state) == (50 + 200 + 20,)
    assert storm_spill(deepcopy(state), 150) == (2, 80)
    assert day_run_dry(state, "A", 250) == (4, 52)
