import numpy as np

from sparring.report.frames import tables
from sparring.report.sections import Amount, Section
from sparring.stats.intervals import Estimate


def test_estimates_are_split_at_full_precision():
    rows = [
        ["ash", Estimate(1 / 3, 0.1, 0.7, 9), Amount(Estimate(-12.345, -20.0, 3.5, 4)), np.float64(0.25), 7],
        ["birch", None, Amount(2.5), float("nan"), None],
    ]
    first, second = tables([Section("Who's best?", "", ["Model", "Solve", "Area", "Share", "Calls"], rows)])[
        "who_s_best"
    ]
    solve = {"Solve": 1 / 3, "Solve_low": 0.1, "Solve_high": 0.7, "Solve_n": 9}
    area = {"Area": -12.345, "Area_low": -20.0, "Area_high": 3.5, "Area_n": 4}
    assert first == {"Model": "ash", **solve, **area, "Share": 0.25, "Calls": 7}
    assert type(first["Share"]) is float
    assert second == dict.fromkeys(first) | {"Model": "birch", "Area": 2.5}


def test_equal_titles_and_headings_lose_nothing():
    section = Section("../Cost", "", ["", "a", "a"], [["x", 1, 2]])
    row = {"name": "x", "a": 1, "a_2": 2}
    assert tables([section, Section("Empty", "", ["a"], []), section]) == {"cost": [row], "cost_2": [row]}
