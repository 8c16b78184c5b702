"""Selection, memory, resuming, the benchmark file and verification. Every player is scripted or a program."""

import contextlib
import json
import shutil
import sqlite3

import pytest

import sparring
from sparring.engine.schema import unpacked
from sparring.errors import InputError
from sparring.protocols.base import load_protocol
from sparring.protocols.evolve.records import Contest
from sparring.protocols.evolve.selection import fate_of
from sparring.protocols.evolve.settings import EvolveSettings
from sparring.runner.arguments import Arguments
from sparring.runner.comparison import compare_runs
from sparring.runner.estimating import forecast
from sparring.runner.verification import verify_run
from tests.support.demos import demo_run
from tests.support.evolving import ORACLE, SEED, STATEMENT, Cast, block, evolve, only_candidate, write_rows
from tests.support.server import ChatServer, failure

pytestmark = pytest.mark.usefixtures("no_page")


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def values(estimates, *keys):
    return [estimates[key]["value"] for key in keys]


@pytest.mark.parametrize(
    ("screen", "confirm", "margin", "fate"),
    [
        ((0.75, 1.0), (0.05, 0.1), 0, "accepted"),
        ((0.5, 1.0), None, 0, None),
        ((0.8, 1.0), None, 0, "too easy"),
        ((0.0, 1.0), None, 0, "too hard"),
        ((0.5, 0.5), None, 0, "not harder"),
        ((0.7, 0.8), None, 0.1, "repeated kind"),
        ((0.5, 1.0), (0.5, 0.5), 0, "not confirmed"),
        ((0.5, 1.0), (0.0, 1.0), 0, "not confirmed"),
    ],
)
def test_the_bar(screen, confirm, margin, fate):
    contests = {"screen": Contest(*screen)} | ({"confirm": Contest(*confirm)} if confirm else {})
    assert fate_of(EvolveSettings(), contests, margin) == fate


def test_reported_rates_come_from_attempts_that_did_not_select(tmp_path):
    with ChatServer(Cast(passes=lambda n: n in (0, 4, 5, 9, 16, 17, 18))) as server:
        result = evolve(server, tmp_path)
    contests = {"screen": {"child": 0.25, "parent": 1.0}, "confirm": {"child": 0.25, "parent": 1.0}}
    assert only_candidate(result)["contests"] == contests
    # After two rounds, 1.7 ** 5 is short of 20. After three, 1.7 ** 9 is not.
    assert only_candidate(result)["confirmation"] == {"pairs": 12, "harder": 9, "easier": 0, "needed": 20}
    assert values(result["models"]["ash"], "before", "after", "drop") == [1.0, 0.75, 0.25]
    assert result["models"]["ash"]["after"] == {"value": 0.75, "low": 0.0, "high": 1.0, "n": 1}
    assert server.script.counts["solve"] == 2 * (4 + 12 + 4)  # the parent too is screened, confirmed and scored
    (row,) = rows(tmp_path / "run/benchmark.jsonl")
    assert row["lineage"] == [{"parent": "total", "kind": "objective", "idea": "Only the k largest.", "mutator": "ash"}]
    assert row["pass_rates"] == {"before": {"ash": 1.0}, "after": {"ash": 0.75}}
    assert {test["tier"] for test in row["tests"]} == {"example", "small", "medium", "large"}
    for test in row["tests"]:
        given, k = json.loads(f"[{test['input'][1:-1]}]")
        assert int(test["output"]) == sum(sorted(given)[-k:])


@pytest.mark.parametrize(("preset", "fate"), [("default", "not confirmed"), ("published", "accepted")])
def test_a_lucky_screen_is_not_confirmed(tmp_path, preset, fate):
    with ChatServer(Cast(passes=lambda n: n > 1)) as server:
        result = evolve(server, tmp_path, preset=preset)
    assert only_candidate(result)["fate"] == fate
    assert (tmp_path / "run/benchmark.jsonl").exists() == (fate == "accepted")


def test_nothing_is_mutated_from_a_parent_that_the_panel_never_passes(tmp_path):
    with ChatServer(Cast(solve=["I cannot."])) as server:
        result = evolve(server, tmp_path)
    assert (server.script.counts["mutate"], result["already_hard"], result["candidates"]) == (0, 1, 0)
    assert result["models"]["ash"]["failures"] == {"unparsed": 4}


def test_an_outage_is_missing_and_a_resume_buys_nothing_twice(tmp_path):
    cast = Cast(oracle=lambda _: failure(400))
    with ChatServer(cast) as server:
        stopped = evolve(server, tmp_path)
        assert (stopped.complete, stopped["candidates"], stopped["rejected"]) == (False, 0, {})
        cast.replies["oracle"] = [block(ORACLE)]
        first = evolve(server, tmp_path)
        assert first.complete
        assert [cast.counts[stage] for stage in ("mutate", "generator", "statement", "brute", "solve")] == [
            1,
            1,
            1,
            1,
            40,
        ]

        server.asked.clear()
        wider = evolve(server, tmp_path, models=("ash", "birch"))
        assert [(asked.model, asked.stage) for asked in server.asked] == [("birch", "evolve.solve")] * 8
        assert wider["models"]["ash"] == first["models"]["ash"]

        with pytest.raises(InputError, match=r"evolve\.max_pass_rate was 0\.75 and is now 0\.9"):
            evolve(server, tmp_path, max_pass_rate=0.9)
        with pytest.raises(InputError, match="total has changed"):
            evolve(server, tmp_path, problems=write_rows(tmp_path / "b.jsonl", SEED | {"text": "Sum."}))

        (tmp_path / "seed.jsonl").unlink()
        assert evolve(server, tmp_path, problems=tmp_path / "seed.jsonl").complete


def test_a_bare_body_passes_and_a_partial_runs_summary_does_not_claim_every_problem(tmp_path):
    path = write_rows(tmp_path / "two.jsonl", SEED, SEED | {"task_id": "other", "text": "Unanswered."})
    body = "    found = sum(values)\n    return found\n"  # a reply is stripped, so its first line loses its indent
    cast = Cast(solve=lambda asked: failure(400) if "Unanswered" in asked.texts("user")[0] else body)
    with ChatServer(cast) as server:
        result = evolve(server, tmp_path, problems=path, generations=0, attempts=1)
    said = "Solvers passed 100.0% [0, 100] of their attempts on the given problems that all of them have tried."
    assert said in result["summary"]


def test_later_candidates_remember_earlier_ones_and_a_used_kind_faces_a_higher_bar(tmp_path):
    with ChatServer(Cast()) as server:
        evolve(server, tmp_path, generations=2, candidates=2, repairs=0)
    first, second, third = (asked.texts("user")[0] for asked in server.asked if asked.stage == "evolve.mutate")
    assert "worked before" not in first
    assert STATEMENT in second
    assert "returned (it has worked before, so it must now lower the pass rate by over 20 points)" in second
    assert "Only the k largest. [accepted]\nobjective: Only the k largest. [weak tests]" in third


def test_a_users_file_in_the_run_folder_is_never_overwritten(tmp_path):
    (tmp_path / "run").mkdir()
    own = write_rows(tmp_path / "run/benchmark.jsonl", SEED)
    with ChatServer(Cast()) as server:
        names = [evolve(server, tmp_path, problems=own, attempts=2)["benchmark"] for _ in range(2)]
    assert (names, rows(own)) == (["benchmark-2.jsonl"] * 2, [SEED])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return demo_run("evolve", tmp_path_factory)[:2]


async def test_the_demo_renews_the_bundled_problems_and_verifies(demo):
    folder, result = demo
    assert (result["complete"], result["anchor"]) == (True, "executed")
    assert all(player["program"] for player in result["players"].values())
    assert result["overall"]["drop"]["low"] > 0
    assert result["faults"]["reference"] > 0
    assert result["renewal"]["old"]["ceiling_share"] > result["renewal"]["renewed"]["ceiling_share"]
    assert result["candidates"] == result["accepted"] + sum(result["rejected"].values())
    assert {row["generation"] for row in rows(folder / "benchmark.jsonl")} == {1, 2}
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert [
        part for part in ("<svg", "simulated-careful", "Yield by generation", "old and renewed") if part not in page
    ] == []
    verification = await verify_run(folder)
    assert (verification.problems, verification.replayed > 100) == ([], True)


def test_the_benchmark_is_read_back_to_score_or_to_evolve_further(demo, tmp_path):
    path = demo[0] / "benchmark.jsonl"
    models = {name: {"model": f"baseline/skill-{skill}"} for name, skill in (("sure", 1), ("unsure", 0.6), ("lost", 0))}
    settings = {"problems": path, "generations": 0, "attempts": 1}
    scored = sparring.run("evolve", {"models": models, "evolve": settings}, out=tmp_path / "scored")
    assert [scored["models"][name]["pass_rate"]["value"] for name in ("sure", "lost")] == [1.0, 0.0]
    assert (scored["benchmark"], scored["overall"]["after"]) == (None, None)
    change = compare_runs(demo[0], tmp_path / "scored", 0.0, ["simulated-careful=sure"]).models["sure"]
    assert (change.shared, change.unshared) == (len(rows(path)), 0)

    young = write_rows(tmp_path / "young.jsonl", *[row for row in rows(path) if row["generation"] == 1][:1])
    roles = {"mutators": ["sure"], "oracles": ["sure"], "panel": ["unsure"], "solvers": ["sure"]}
    settings = roles | {"problems": young, "generations": 1, "candidates": 3, "attempts": 30, "repeat_margin": 0}
    sparring.run("evolve", {"models": models, "evolve": settings}, out=tmp_path / "further")
    (parent,), (child,) = rows(young), rows(tmp_path / "further/benchmark.jsonl")
    assert [step["parent"] for step in child["lineage"]] == [parent["seed"], parent["task_id"]]


async def test_verify_runs_the_code_again(tmp_path):
    with ChatServer(Cast()) as server:
        evolve(server, tmp_path, attempts=2)
    assert (await verify_run(tmp_path / "run")).ok
    shutil.copytree(tmp_path / "run", tmp_path / "forged")
    db = sqlite3.connect(tmp_path / "forged/journal.sqlite")
    with db:
        db.execute("""UPDATE records SET body = replace(body, '"wrong"', 'null') WHERE kind = 'Attempt'""")
    db.close()
    problems = "\n".join((await verify_run(tmp_path / "forged")).problems)
    assert "recorded as 'passed', but running its code gives 'wrong'" in problems
    assert "do not give the pass rates recorded for 'screen'" in problems


@pytest.mark.parametrize(
    ("kind", "old", "new", "told"),
    [
        ("Candidate", '"fate":"accepted"', '"fate":"too easy"', "fate is recorded as 'too easy'"),
        ("Candidate", "heapq.nlargest", "heapq.nsmallest", "it fails triangulation"),
        ("Marked", '"failure":"wrong"', '"failure":null', "recorded as 'passed', but running its code gives 'wrong'"),
    ],
)
async def test_the_work_of_a_model_that_has_left_is_still_verified(tmp_path, kind, old, new, told):
    with ChatServer(Cast()) as server:
        evolve(server, tmp_path, attempts=2)
        assert evolve(server, tmp_path, models=("birch",), attempts=2)["accepted"] == 1
    assert (await verify_run(tmp_path / "run")).problems == []
    with contextlib.closing(sqlite3.connect(tmp_path / "run/journal.sqlite")) as db, db:
        for number, body in db.execute("SELECT id, body FROM records WHERE kind = ?", (kind,)).fetchall():
            db.execute("UPDATE records SET body = ? WHERE id = ?", (unpacked(body).replace(old, new), number))
    assert told in "\n".join((await verify_run(tmp_path / "run")).problems)


def test_a_run_that_stops_in_a_new_generation_still_reports_its_scores(tmp_path):
    cast = Cast()
    with ChatServer(cast) as server:
        first = evolve(server, tmp_path, attempts=2)
        cast.replies["mutate"] = lambda _: failure(400)
        stopped = evolve(server, tmp_path, attempts=2, generations=2)
    assert (first["accepted"], stopped.complete, stopped["models"]) == (1, False, first["models"])


def test_a_dry_run_of_the_starter_gives_the_most_calls_that_it_could_make(tmp_path):
    expected = forecast(
        Arguments("evolve", load_protocol("evolve").packaged("starter"), tmp_path / "run", overrides=["evolve.limit=1"])
    )
    # 4 candidates of 7 mutator's and 10 checkers' calls; 8 attempts for each of 5 screens and 2 scores;
    # 64 to confirm, on each of 4 children and 2 parents; 2 preflights.
    assert expected.calls["ceiling"] == 4 * 17 + 8 * 7 + 64 * 6 + 2
