"""The questions that belong to one world."""

from itertools import islice

import pytest

from sparring.protocols.history.checks import check_world
from sparring.protocols.history.samples import make_samples, read
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.simulator.contract import load
from sparring.protocols.history.sources import WorldSource, installed
from tests.protocols.history.test_reader import LOG, OPENING

SOURCE = f'''{installed()["warehouse"].text}

def cover(state, product, cases):
    """How many lots of {{cases}} cases does the free stock of {{product}} make after {{time}}, and what is left?"""
    return divmod(state.free[product], cases)


QUESTIONS = {{cover: {{"family": "profile", "form": "lots, cases", "product": "product", "cases": (5, 30)}}}}
'''
WORLD = WorldSource("depot", SOURCE, trusted=True)


async def test_it_is_answered_from_the_text_at_the_time_that_it_names():
    """Honey ends day 3 with 110 cases."""
    question = (
        "How many lots of 25 cases does the free stock of honey make after day 3, and what is left?\n"
        "End your reply with the answer in the form \\boxed{lots, cases}, with numbers in digits."
    )
    asked = f"{LOG}\n\nThat is the whole log. {question}"
    messages = [{"role": "system", "content": OPENING}, {"role": "user", "content": asked}]
    assert await read(None, WORLD, messages) == "4, 10"


async def test_it_takes_the_place_of_some_of_its_family_and_of_no_other():
    orders = list(islice(schedule(["depot"], [1]), 84))
    samples = await make_samples(None, WORLD, orders, measured=False)
    moved = [sample for sample, order in zip(samples, orders, strict=True) if sample.operator != order.operator]
    assert {(sample.operator, sample.family) for sample in moved} == {("cover", "profile")}
    assert len(moved) < sum(sample.family == "profile" for sample in samples) == 12


@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        ('"profile"', '"forecast"', "the family must be one of ranking"),
        (" after {time}", "", "lacks {time}"),
        ("(5, 30)", '"number"', "one range (low, high)"),
        ('"lots, cases"', '"lots"', "which is no tuple (lots)"),
        ("return divmod(state.free[product], cases)", "return None", "no question of the kind 'How many lots"),
    ],
)
async def test_a_flaw_in_it_is_explained(monkeypatch, old, new, detail):
    monkeypatch.setattr("sparring.protocols.history.checks._SAMPLES", {})
    monkeypatch.setattr("sparring.protocols.history.checks._AT_LEVEL", 0)
    monkeypatch.setattr("sparring.protocols.history.simulator.sample._HISTORIES", 3)
    (problem,) = await check_world(None, WorldSource("flawed", SOURCE.replace(old, new), trusted=True))
    assert detail in problem.detail


def test_no_two_bundled_worlds_give_a_question_the_same_name():
    names = [name for world in installed().values() for name in load(world.text).operators]
    assert len(set(names)) == len(names) == 72
