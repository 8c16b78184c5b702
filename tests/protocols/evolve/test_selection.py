"""A child that is no harder than its parent is seldom accepted. Attempts are simulated, or made by scripted players."""

import random

import pytest

from benchmarks.evolve_selection import simulate
from sparring.protocols.evolve.settings import EvolveSettings
from sparring.runner.verification import verify_run
from tests.support.evolving import ORACLE, REFERENCE, SEED, SMALLEST, STATEMENT, Cast, block, evolve, tagged, write_rows
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
WRONG_SUM = "def total(values):\n    return 0\n"


@pytest.mark.parametrize(
    ("parent", "child"),
    [
        *[([rate] * size, [rate] * size) for rate in (0.15, 0.5, 0.75) for size in (1, 4)],
        ([0.95, 0.5, 0.1], [0.95, 0.5, 0.1]),
        ([0.9, 0.2], [0.2, 0.9]),
        ([0.5], [0.6]),
    ],
)
def test_over_all_its_tries_a_problem_seldom_gets_a_child_that_is_no_harder(parent, child):
    assert simulate(EvolveSettings(), parent, child, 1000).evolved <= 0.05


@pytest.mark.parametrize(("generations", "candidates"), [(1, 1), (3, 8)])
def test_the_bar_rises_with_the_number_of_tries(generations, candidates):
    settings = EvolveSettings(generations=generations, candidates=candidates)
    assert simulate(settings, [0.6], [0.6], 500).evolved <= 0.05


@pytest.mark.parametrize(("size", "least"), [(1, 0.65), (3, 0.9)])
def test_a_child_with_the_published_drop_is_mostly_accepted(size, least):
    assert simulate(EvolveSettings(), [0.87] * size, [0.46] * size, 500).first >= least


def by_chance(parent, child):
    rng = random.Random(1)

    def solve(asked):
        if "add up a list" in asked.texts("user")[0]:
            return block(SEED["code"] if rng.random() < parent else WRONG_SUM)
        return block(ORACLE if rng.random() < child else SMALLEST)

    return Cast(solve=solve)


def test_a_child_that_fails_a_few_more_attempts_twice_is_not_accepted(tmp_path):
    """It is passed 3 times in 4 on the screen and in the next round, and from then on as often as its parent."""
    with ChatServer(Cast(passes=lambda n: n not in (0, 4))) as server:
        (candidate,) = evolve(server, tmp_path)["problems"]["total"]["candidates"]
    assert (candidate["fate"], candidate["confirmation"]["harder"]) == ("not confirmed", 1)


def test_whole_runs_keep_harder_children_and_hardly_any_other(tmp_path):
    path = write_rows(tmp_path / "many.jsonl", *(SEED | {"task_id": f"total-{n}"} for n in range(8)))
    accepted = {}
    for rates in ((0.6, 0.6), (1.0, 0.4)):
        with ChatServer(by_chance(*rates)) as server:
            accepted[rates] = evolve(server, tmp_path, out=str(rates), problems=path)["accepted"]
    assert accepted[0.6, 0.6] <= 1 and accepted[1.0, 0.4] >= 3


async def test_a_parent_is_compared_on_attempts_that_did_not_choose_it(tmp_path):
    """The first child is mostly failed until it is accepted, and is always passed from then on."""
    doubled = {name: code.replace("return ", "return 2 * ") for name, code in (("a", REFERENCE), ("b", ORACLE))}
    seen = {"child": 0, "grandchild": 0}

    def code(asked):
        return block(doubled["b"] if "Twice" in asked.texts("user")[0] else ORACLE)

    def solve(asked):
        if "add up a list" in (prompt := asked.texts("user")[0]):
            return block(SEED["code"])
        which = "grandchild" if "Twice" in prompt else "child"
        n = seen[which] = seen[which] + 1
        passes = n % 4 == 1 if which == "grandchild" else n in (1, 2, 3, 5) or n > 12
        return code(asked) if passes else block(SMALLEST)

    cast = Cast(
        mutate=[
            tagged(kind=kind, idea="So.", solution=s) for kind, s in (("budget", REFERENCE), ("scale", doubled["a"]))
        ],
        statement=[tagged(statement=STATEMENT), tagged(statement=f"Twice this: {STATEMENT}")],
        brute=code,
        oracle=code,
        solve=solve,
    )
    with ChatServer(cast) as server:
        first, second = evolve(server, tmp_path, generations=2)["problems"]["total"]["candidates"]
    assert (first["fate"], first["contests"]["confirm"]["child"]) == ("accepted", 1 / 8)
    assert (second["fate"], second["contests"]["confirm"]["parent"]) == ("accepted", 1)
    assert (await verify_run(tmp_path / "run")).problems == []


def test_sitting_on_the_panel_makes_no_model_look_dearer(tmp_path):
    with ChatServer(Cast()) as server:
        result = evolve(server, tmp_path, ("ash", "birch"), panel=["ash"])
    assert result["accepted"] == 1
    cost = next(section for section in result._sections if section.title == "Score against cost")
    assert {row[0]: row[cost.columns.index("Calls")] for row in cost.rows} == {"ash": 4, "birch": 4}
