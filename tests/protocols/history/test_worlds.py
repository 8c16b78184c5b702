import pytest

from sparring.protocols.history.checks import check_world
from sparring.protocols.history.fairness import Reading, fairness
from sparring.protocols.history.sources import WorldSource, installed, stored

WAREHOUSE = installed()["warehouse"].text


@pytest.mark.parametrize("name", installed())
async def test_a_bundled_world_passes_every_check(box, monkeypatch, name):
    """`sparring check NAME` takes over twice as many samples, and one of tier 5."""
    monkeypatch.setattr("sparring.protocols.history.checks._SAMPLES", {1: 84, 2: 77, 3: 2, 4: 1})
    assert await check_world(box, installed()[name]) == []


def test_each_bundled_world_has_its_own_theme():
    themes = [world.text.partition("\nTHEME = ")[2].partition("\n")[0] for world in installed().values()]
    assert len(set(themes)) == len(themes)


@pytest.mark.parametrize(
    ("old", "new", "check", "detail"),
    [
        ("class State:", "class State", "contract", "SyntaxError"),
        ("Noise:", "Sound:", "contract", "Noise"),
        ("binned {cases} crushed", "binned some crushed", "contract", "WriteOff.SAY: 'we binned some crushed cases"),
        ('"honey"', '"honey, raw"', "contract", "'honey, raw' must start with a letter"),
        ("self.order in state.orders and ", "", "seeds", "KeyError"),
        ("self.backlog[customer] -= cases", "pass", "invariants", "State.invariant"),
        ('opening["backlog"]', 'dict(opening["backlog"])', "seeds", "state.backlog is not the dict"),
        (
            "we cleared {cases} cases of {product} in a yard sale",
            "we binned {cases} crushed cases of {product}",
            "reader",
            "",
        ),
        ('cast["product"], cast', 'list(set(cast["product"])), cast', "determinism", "never loop over a set"),
        ("Void {ref}.", "[VOID] {ref}.", "labels", "[VOID]"),
    ],
)
async def test_a_flaw_is_found_and_explained(box, monkeypatch, old, new, check, detail):
    monkeypatch.setattr("sparring.protocols.history.checks._SAMPLES", {1: 14, 2: 14})
    assert old in WAREHOUSE
    first, *_ = await check_world(box, WorldSource("flawed", WAREHOUSE.replace(old, new)))
    assert (first.check, detail in first.detail, "<source>" in first.detail) == (check, True, False), first


async def test_a_world_of_tiny_numbers_can_be_guessed(box, monkeypatch):
    monkeypatch.setattr("sparring.protocols.history.checks._SAMPLES", {1: 84, 2: 84})
    tiny = WAREHOUSE.replace("(30, 140)", "3").replace("[150, 180, 200, 240]", "4")
    for draw in ("(12, 95)", "(8, 90)", "(2, 35)"):
        tiny = tiny.replace(draw, "(1, 2)")
    assert {problem.check for problem in await check_world(box, WorldSource("tiny", tiny, trusted=True))} == {
        "guessing"
    }


def test_a_stored_world_is_trusted_only_while_it_is_an_installed_one():
    assert stored("old", WAREHOUSE).trusted
    assert not stored("warehouse", f"{WAREHOUSE}\n").trusted


def test_fairness_figures():
    rows = [("a", "Is it 9?", "yes, 5"), ("a", "", "yes, 5"), ("a", "", "no, 5"), ("b", "7 or 8?", "7")]
    readings = [
        Reading("id", "w", 2, family, 10, index, question, answer, "7", True, index > 0)
        for index, (family, question, answer) in enumerate(rows)
    ]
    assert fairness(readings) == (4, 1 / 4, 6 / 40, 3 / 4, (2 + 1) / 4, (1.5 + 1) / 4)


@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        ("if state.yard[product] < 60 else", "if state.now < 200 else", "the world is stuck"),
        ("self.yard[product] -= moved", "self.yard[product] += waiting", "yard stock grows to more than 12 digits"),
    ],
)
async def test_a_flaw_that_only_a_very_long_history_shows(box, monkeypatch, old, new, detail):
    monkeypatch.setattr("sparring.protocols.history.checks._SAMPLES", {1: 7, 2: 7})
    assert old in WAREHOUSE
    first, *_ = await check_world(box, WorldSource("flawed", WAREHOUSE.replace(old, new), trusted=True))
    assert (first.check, detail in first.detail) == ("endurance", True), first
