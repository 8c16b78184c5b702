"""The built-in programs must derive the same tests in either sandbox, or the demo would differ between them."""

import random

import pytest

from sparring.content.problems.twists import TWISTS, twisted
from sparring.grading.programs import run_function
from sparring.sandbox import Sandbox

TENTHS = "def tenths(values) -> float:\n    return sum(value / 10 for value in values)\n"


@pytest.mark.parametrize("backend", ["auto", "wasm"])
async def test_a_twisted_sum_of_floats_does_not_depend_on_the_sandbox(backend):
    lists = [random.Random(seed).choices(range(10), k=12) for seed in range(20)]
    source = twisted(TENTHS, "tenths", TWISTS["structure"].reference)
    async with Sandbox(backend) as box:
        outcomes = await run_function(box, source, "tenths", [(values,) for values in lists])
    assert [outcome.value for outcome in outcomes] == [12 * sum(values) / 10 for values in lists]
