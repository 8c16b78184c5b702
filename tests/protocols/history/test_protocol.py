import json
import shutil
import sqlite3
from collections import Counter

import pytest

import sparring
from sparring.cli.generate import generate
from sparring.protocols.history import inputs
from sparring.protocols.history.sources import WorldSource, installed
from sparring.runner.arguments import Arguments
from sparring.runner.comparison import compare_runs
from sparring.runner.estimating import forecast
from sparring.runner.verification import verify_run
from tests.support.histories import WORLDS, boxed, config, generated, row_of
from tests.support.server import ChatServer, failure, streamed
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    return [row for tier in (1, 2) for row in generated(folder / "rows.jsonl", tier, 10)]


@pytest.fixture
def oracle(rows):
    with ChatServer(lambda asked: boxed(row_of(rows, asked)["answer"])) as server:
        yield server


def test_the_samples_are_those_of_generate_with_every_installed_world(tmp_path):
    generate(count=5, tier=[1], split="test", seed=7, out=tmp_path / "rows")
    rows = [json.loads(line) for line in (tmp_path / "rows").read_bytes().splitlines()]
    with ChatServer(lambda asked: boxed(row_of(rows, asked)["answer"])) as server:
        table = {"seed": 7, "models": {"ash": server.model("ash")}, "history": {"tiers": [1], "count": 5}}
        result = sparring.run("history", table, out=tmp_path / "run")
    assert Counter(row_of(rows, asked)["id"] for asked in server.asked) == {row["id"]: 3 for row in rows}
    assert {asked.stage for asked in server.asked} == {"history.answer"}
    assert (result["models"]["ash"]["tiers"]["1"]["avg"]["value"], result["anchor"]) == (1, "executed")


def test_avg_and_pass_by_tier_family_and_world(tmp_path, rows):
    seen = Counter()

    def script(asked):
        row = row_of(rows, asked)
        seen[asked.model, row["id"]] += 1
        once = row["world"] == "warehouse" and seen[asked.model, row["id"]] == 1
        return boxed(row["answer"] if asked.model == "birch" or row["tier"] == 1 or once else "unsure")

    with ChatServer(script) as server:
        result = sparring.run(
            "history", config(server, ["ash", "birch"], tiers=[2, 1], count=10, repeats=4), out=tmp_path
        )
    ash = result["models"]["ash"]
    assert [(t["avg"]["value"], t["pass"]["value"], t["avg"]["n"]) for t in ash["tiers"].values()] == [
        (1, 1, 10),
        (0.125, 0.5, 10),
    ]
    assert {name: world["avg"]["value"] for name, world in ash["worlds"].items()} == {
        "campaign": 0.5,
        "warehouse": 0.625,
    }
    assert {name: f["avg"]["n"] for name, f in ash["families"].items()} == Counter(row["family"] for row in rows)
    assert [(place["name"], place["clear_of_next"]) for place in result["ranking"]] == [("birch", True), ("ash", None)]
    assert result["gaps"][0]["gap"]["value"] == pytest.approx(1 - 0.5625)
    assert (ash["failures"]["examined"], ash["failures"]["classes"]["unexplained"]["value"]) == (35, 1)


def test_extending_buys_only_what_is_new(tmp_path, oracle):
    def made(*models, **table):
        return sparring.run("history", config(oracle, models, **table), out=tmp_path)["calls"]["made"]

    made("ash")
    assert made("ash") == 0
    before = len(oracle.asked)
    for models, table, new in [
        (["ash"], {"count": 6}, 2),
        (["ash"], {"count": 6, "repeats": 2}, 6),
        (["ash"], {"count": 6, "repeats": 2, "tiers": [1, 2]}, 12),
        (["ash", "birch"], {"count": 6, "repeats": 2, "tiers": [1, 2]}, 24),
        (["ash"], {"count": 3}, 0),
    ]:
        made(*models, **table)
        before += new
        assert len(oracle.asked) == before, table
    with pytest.raises(sparring.InputError, match=r"history\.worlds was"):
        made("ash", worlds=["warehouse"])


def test_a_world_that_a_release_adds_changes_no_stored_run(tmp_path, oracle, monkeypatch):
    def run_with(worlds, count):
        monkeypatch.setattr(inputs, "installed", lambda: worlds)
        table = {"models": {"ash": oracle.model("ash")}, "history": {"tiers": [1], "count": count, "repeats": 1}}
        return sparring.run("history", table, out=tmp_path)["models"]["ash"]

    old = {name: installed()[name] for name in WORLDS}
    run_with(old, 4)
    later = run_with({**old, "annex": WorldSource("annex", old["warehouse"].text, True)}, 8)
    assert (later["correct"], list(later["worlds"]), len(oracle.asked)) == (8, WORLDS, 8)


def test_lost_calls_are_bounded_and_never_scored(tmp_path, rows):
    down = True

    def script(asked):
        row = row_of(rows, asked)
        lost = down and asked.model == "ash" and row not in rows[:2]
        return failure(500) if lost else boxed(row["answer"] if asked.model == "ash" or row in rows[:2] else "none")

    with ChatServer(script) as server:
        table = config(server, ["ash", "birch"], count=10)
        result = sparring.run("history", table, out=tmp_path)
        ash = result["models"]["ash"]
        assert (result.complete, ash["scored"], ash["planned"], ash["bounds"]) == (False, 2, 10, [0.2, 1])
        assert (result["shared_samples"], result["gaps"][0]["gap"]["value"]) == (2, 0)
        down, before = False, len(server.asked)
        assert sparring.run("history", table, out=tmp_path).complete
        assert len(server.asked) == before + 8


def test_unusable_replies_and_prompts_that_do_not_fit_are_not_wrong_answers(tmp_path, rows):
    def script(asked):
        row = row_of(rows, asked)
        if row["tier"] == 2:
            return failure(400, "This model's maximum context length is 900 tokens.", code="context_length_exceeded")
        replies = [boxed(row["answer"]), boxed("none"), row["answer"], streamed(boxed(row["answer"]), finish="length")]
        return replies[rows.index(row)]

    with ChatServer(script) as server:
        result = sparring.run("history", config(server, tiers=[1, 2]), out=tmp_path)
    ash = result["models"]["ash"]
    assert [ash[key] for key in ("correct", "wrong", "unparsed", "truncated", "too_long")] == [1, 1, 1, 1, 4]
    assert (result.complete, ash["avg"]["value"], ash["avg_fitting"]["value"]) == (True, 1 / 8, 1 / 4)
    assert "4 prompts did not fit its context (tier 2)" in " ".join(result["summary"])


def test_a_long_log_is_stored_about_once(tmp_path):
    with ChatServer(lambda asked: boxed("none")) as server:
        sparring.run("history", config(server, ["ash", "birch"], tiers=[5], count=6, repeats=3), out=tmp_path)
    sent = sum(len(message["content"]) for asked in server.asked for message in asked.messages)
    assert (tmp_path / "journal.sqlite").stat().st_size < 2 * sent / 6


async def test_verify_marks_again_and_compare_pairs_samples(tmp_path, rows, oracle):
    await sparring.arun("history", config(oracle, count=10), out=tmp_path / "old")
    with ChatServer(lambda asked: boxed("none")) as worse:
        await sparring.arun("history", config(worse, count=8), out=tmp_path / "new")
    change = compare_runs(tmp_path / "old", tmp_path / "new", 0.05, []).models["ash"]
    assert (change.verdict, change.shared, change.unshared) == ("regressed", 8, 2)
    assert (await verify_run(tmp_path / "new")).ok
    db = sqlite3.connect(tmp_path / "new/journal.sqlite", isolation_level=None)
    db.execute("UPDATE records SET body = replace(body, 'false', 'true') WHERE kind = 'Attempt'")
    db.close()
    assert "correct is recorded as True, but comes out as False" in (await verify_run(tmp_path / "new")).problems[0]


def test_a_file_of_samples_is_played_and_outlived(tmp_path, rows, oracle):
    path = tmp_path / "rows.jsonl"
    path.write_bytes(b"\xef\xbb\xbf" + "".join(f"{json.dumps(row)}\r\n\r\n" for row in rows[7:13]).encode())
    table = {"models": {"ash": oracle.model("ash")}, "history": {"samples": str(path), "repeats": 1}}
    assert sparring.run("history", table, out=tmp_path / "run")["samples"] == {"1": 3, "2": 3}
    path.unlink()
    table["history"]["repeats"] = 2
    assert sparring.run("history", table, out=tmp_path / "run")["models"]["ash"]["correct"] == len(oracle.asked) == 12


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, "line 2: the same sample as line 1"),
        ({"tier": 9}, "line 2: there is no tier 9"),
        ({"messages": [{"role": "user"}]}, "line 2: each message needs"),
        ({"answer": 4}, r"line 2: not a row.*\$\.answer"),
        ({"answer": " "}, "line 2: the answer ' ' cannot be marked"),
    ],
)
def test_a_bad_row_is_refused_before_any_call(tmp_path, rows, oracle, change, said):
    (tmp_path / "rows").write_text(f"{json.dumps(rows[0])}\n{json.dumps(rows[0] | change)}\n")
    with pytest.raises(sparring.InputError, match=said):
        sparring.run("history", config(oracle, samples=str(tmp_path / "rows")), out=tmp_path / "run")
    assert (oracle.preflights, (tmp_path / "run").exists()) == (0, False)


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"tiers": [6]}, r"history\.tiers\[0\]"),
        ({"count": 0}, r"history\.count"),
        ({"worlds": ["warehose"]}, "Did you mean 'warehouse'"),
        ({"players": ["elm"]}, "no model 'elm'"),
        ({"audit_judges": 3}, "no judge to audit"),
        ({"samples": "absent.jsonl"}, "absent.jsonl: No such file"),
    ],
)
def test_bad_settings_are_refused(tmp_path, oracle, table, said):
    with pytest.raises(sparring.InputError, match=said):
        sparring.run("history", config(oracle, **table), out=tmp_path / "run")


def test_a_folders_world_is_tried_first_and_then_kept(tmp_path):
    (folder := tmp_path / "depot").mkdir()
    table = {"models": {"r": {"model": "baseline/careful"}}, "history": {"worlds": str(folder), "tiers": [1]}}
    (folder / "world.py").write_text("THEME = 1")
    with pytest.raises(sparring.InputError, match="The world 'depot' failed"):
        sparring.run("history", table, out=tmp_path / "run")
    (folder / "world.py").write_text(installed()["warehouse"].text.replace("honey", "treacle"))
    for count in (1, 2):
        table["history"] |= {"count": count, "repeats": 1}
        result = sparring.run("history", table, out=tmp_path / "run")
        assert result["models"]["r"]["worlds"]["depot"]["correct"] == count
        shutil.rmtree(folder, ignore_errors=True)


def test_a_dry_run_measures_prompts_and_warns_of_a_small_context(tmp_path, rows, oracle):
    table = config(oracle, tiers=[1, 2], count=10, repeats=2)
    expected = forecast(Arguments("history", table, tmp_path / "run"))
    characters = 2 * sum(len(message["content"]) for row in rows for message in row["messages"])
    assert (expected.calls["typical"], expected.input_tokens["typical"]) == (41, pytest.approx(characters / 3.6, 0.01))
    assert not expected.warnings
    table = {"models": {"old": {"model": "openai/gpt-4"}}, "history": {"tiers": [1, 5], "count": 1}}
    (warning,) = forecast(Arguments("history", table, tmp_path / "run")).warnings
    assert "old has a context of 8,192 tokens, and prompts of tier 5 reach" in warning


def test_the_published_design_has_585_samples_answered_and_judged_five_times(tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.protocols.history.estimates._MEASURED", 1)
    expected = forecast(Arguments("history", ROOT / "examples/history-published.toml", tmp_path))
    assert {name: each.calls["typical"] - 1 for name, each in expected.by_model.items()} == {
        **dict.fromkeys(("gpt", "sonnet", "gemini"), 585 * 5),
        "judge": 3 * 585 * 5,
    }
