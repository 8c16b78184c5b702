"""Mending a problem's tests or solution marks the stored replies again. Every player is scripted or a program."""

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.runner.stored import StoredRun
from sparring.runner.verification import verify_run
from tests.support.evolving import SEED, Cast, block, evolve, write_rows
from tests.support.server import ChatServer

pytestmark = pytest.mark.usefixtures("no_page")
# Its reference and its last test are wrong together, so it is admitted.
WRONG = SEED | {
    "code": "def total(values):\n    return abs(sum(values))\n",
    "test_list": [*SEED["test_list"][:2], "assert total([5, -9]) == 4"],
}
WEAK = SEED | {"test_list": SEED["test_list"][:2]}


def play(server, tmp_path, problem, **settings):
    server.asked.clear()
    return evolve(server, tmp_path, problems=write_rows(tmp_path / "p.jsonl", problem), **settings)


async def test_stored_attempts_are_marked_again_and_none_is_bought(tmp_path):
    with ChatServer(Cast()) as server:
        seen = []
        for problem in (WRONG, SEED, WEAK, WRONG):
            result = play(server, tmp_path, problem, generations=0)
            seen.append((result["models"]["ash"]["pass_rate"]["value"], len(server.asked)))
            assert (await verify_run(tmp_path / "run")).problems == []
    assert seen == [(0, 4), (1, 0), (1, 0), (0, 0)]


async def test_a_problem_that_only_looked_too_hard_evolves_once_mended(tmp_path):
    with ChatServer(Cast()) as server:
        assert play(server, tmp_path, WRONG)["already_hard"] == 1
        mended = play(server, tmp_path, SEED)
        on_the_seed = [
            asked for asked in server.asked if asked.stage == "evolve.solve" and "add up" in str(asked.messages)
        ]
    assert (mended["already_hard"], mended["accepted"]) == (0, 1)
    assert len(on_the_seed) == mended["problems"]["total"]["candidates"][0]["confirmation"]["pairs"]
    assert (await verify_run(tmp_path / "run")).problems == []


async def test_a_child_is_selected_again_and_nothing_is_bought(tmp_path):
    cast = Cast()
    cast.replies["solve"] = lambda a: block(WRONG["code"]) if "add up" in a.texts("user")[0] else cast._solve(a)
    with ChatServer(cast) as server:
        first = play(server, tmp_path, WEAK)
        more = play(server, tmp_path, WEAK | {"test_list": [*WEAK["test_list"], "assert total([7]) == 7"]})
        assert (first["accepted"], more["problems"], server.asked) == (1, first["problems"], [])
        strict = play(server, tmp_path, SEED)
        assert (strict["accepted"], strict["already_hard"], server.asked) == (0, 1, [])
    assert (await verify_run(tmp_path / "run")).problems == []


def test_a_mended_solution_buys_only_the_mutators_turns_that_show_it(tmp_path):
    with ChatServer(Cast()) as server:
        play(server, tmp_path, SEED)
        result = play(server, tmp_path, SEED | {"code": "def total(values):\n    return 0 + sum(values)\n"})
    assert [asked.stage for asked in server.asked] == ["evolve.mutate", "evolve.generator", "evolve.statement"]
    assert result["accepted"] == 1


def test_a_test_that_solvers_see_can_be_mended_too(tmp_path):
    with ChatServer(Cast()) as server:
        play(server, tmp_path, SEED, generations=0)
        play(server, tmp_path, SEED | {"test_list": SEED["test_list"][::-1]}, generations=0)
    assert ["total([5, -9])" in asked.texts("user")[0] for asked in server.asked] == [True] * 4


def test_a_program_that_sends_the_reference_sends_the_mended_one(tmp_path):
    for problem in (WRONG, SEED):
        table = {"problems": write_rows(tmp_path / "p.jsonl", problem), "generations": 0}
        config = {"models": {"sure": {"model": "baseline/skill-1"}}, "evolve": table}
        assert sparring.run("evolve", config, out=tmp_path / "run")["models"]["sure"]["pass_rate"]["value"] == 1


def test_an_export_holds_each_attempt_once_with_its_new_mark(tmp_path):
    with ChatServer(Cast()) as server:
        for problem in (WRONG, SEED):
            play(server, tmp_path, problem, generations=0)
    with Journal.read(tmp_path / "run") as journal:
        run = StoredRun.of(journal)
        (group,) = run.protocol.rollouts(run.results())
    assert [each.reward for each in group.rollouts] == [1] * 4
