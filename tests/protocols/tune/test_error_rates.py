"""Seeded runs of the method on simulated judges. benchmarks/tune.py makes many more."""

from benchmarks.tune import WORLDS, simulate, verdicts


def test_a_judge_that_cannot_improve_is_seldom_said_to():
    found = [simulate(WORLDS["cannot improve, pass or fail"], seed, steps=3)[0] for seed in range(40)]
    assert sum(decision.gain.value > 0 for decision in found) >= 8  # luck offers many a gain to claim
    assert sum(decision.verdict == "improved" for decision in found) <= 2


def test_a_flaw_that_a_prompt_can_mend_is_found():
    assert verdicts(WORLDS["a flaw to mend, pass or fail"], 8)["improved"] >= 6
