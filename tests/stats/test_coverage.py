from statistics import fmean

import pytest

from benchmarks.coverage import measure


@pytest.mark.parametrize("design", ["default", "published"])
def test_intervals_cover_the_truth_in_simulated_duels_without_being_wide(design):
    found = measure(duels=500, design=design)
    assert len(found) == 13
    for name, (coverage, _, ratio) in found.items():
        assert coverage >= 0.9 and ratio <= 1.25, name
    # One solver's 500 intervals are too few to hold it to a closer figure.
    for score in ("difficulty", "lift", "gap", "solve"):
        assert fmean(each[0] for name, each in found.items() if name.startswith(score)) >= 0.93, score
