from sparring.content.worlds.utility import Draw, Export, State, affordable_draw, dear_energy, flat_tariff
from tests.support.world_steps import advance, happen, opened


def test_one_boats_use_sets_the_tier_of_the_next():
    state = opened(State, "houseboat", "AB", owed=(0, 0), usage=(0, 0))
    happen(state, {1: Draw("A", 100), 2: Draw("B", 150), 3: Export("A", 20)})
    assert state.owed == {"A": 220 - 10 * 8 - 10 * 5, "B": 60 * 3 + 80 * 5 + 10 * 8}
    advance(state)
    happen(state, {4: Draw("A", 50)})  # from 115 on the meter
    assert state.owed["A"] == 90 + 45 * 3 + 5 * 5

    assert dear_energy(state, "B") == (10, 80)
    assert flat_tariff(state, "A", 3) == ("higher", 450 - 380)
    assert affordable_draw(state, "A", 645) == (75 + 2, 641)
