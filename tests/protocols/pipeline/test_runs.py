"""Whole runs of the small example, with scripted models on loopback."""

import asyncio
import json
import shutil
import sqlite3

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.engine.schema import unpacked
from sparring.report.bundle import Bundle
from sparring.report.sampling import Catalogue, sample
from sparring.runner.arguments import Arguments
from sparring.runner.comparison import compare_runs
from sparring.runner.estimating import forecast
from sparring.runner.stored import StoredRun
from sparring.runner.verification import verify_run
from tests.support.pipelines import REFERENCES, SPANS, copy_spans, fenced, scripted
from tests.support.server import ChatServer, failure, streamed

# Right on 1 of the 2 visible tests of `spans`, and on 4 of its 5 hidden ones.
UNTURNED = REFERENCES["spans"].replace("min(pages), max(pages)", "pages[0], pages[-1]")
# Right on no test of `spans` but the empty text.
BROKEN = "def parse(text):\n    return []\n"
UNMERGED = "import spans\ndef merge(text):\n    return spans.parse(text)\n"
PLANS = {
    "mender": {"spans": ["No code here.", fenced(BROKEN), fenced(REFERENCES["spans"])]},
    "broken": {"spans": [fenced(BROKEN)]},
    "worsener": {"spans": [fenced(UNTURNED), fenced(BROKEN)], "merging": [fenced(UNMERGED)]},
    "unmerged": {"merging": [fenced(UNMERGED)]},
    "cut": {"spans": [lambda: streamed(fenced(REFERENCES["spans"]), finish="length")]},
}
PRICE = {"input": 1.0, "output": 2.0}


def play(server, out, models, folder=SPANS, seed=0, **settings):
    table = {name: server.model(name, price=PRICE) for name in models}
    config = {"seed": seed, "models": table, "pipeline": {"folder": folder, "repeats": 1, **settings}}
    return sparring.run("pipeline", config, out=out)


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with ChatServer(scripted(**PLANS)) as server:
        yield play(server, tmp_path_factory.mktemp("run"), ["good", *PLANS], repeats=2), server


def scores(result, model, mode):
    return list(result["models"][model][mode]["repeats"][0]["scores"].values())


def requests(server, model, stage):
    return [asked for asked in server.asked if (asked.model, asked.stage) == (model, f"pipeline.{stage}")]


def test_a_failure_cascades_and_a_swap_lets_later_stages_recover(played):
    result, _ = played
    assert scores(result, "broken", "cascade") == [0.2, 0, 0]
    assert scores(result, "broken", "swap") == [0.2, 1, 1]
    broken = result["models"]["broken"]
    assert broken["cascade"]["reward"]["value"] == pytest.approx(0.2 / 4)
    assert broken["swap"]["reward"]["value"] == pytest.approx((0.2 * 1.2 + 1 + 2) / (1.2 + 1 + 2))
    assert [broken[mode]["stage_reached"]["value"] for mode in ("cascade", "swap")] == [0, 3]
    assert [stage["completion"]["value"] for stage in broken["swap"]["stages"].values()] == [0, 1, 1]
    assert broken["swap"]["reward"]["n"] == 2


def test_earlier_modules_are_swapped_only_if_the_reference_fails_on_them(played):
    swapped = {name: found["swap"]["repeats"][0]["swapped"] for name, found in played[0]["models"].items()}
    assert (swapped["good"], swapped["unmerged"], swapped["worsener"]) == ([], ["merging"], ["spans", "merging"])


def test_the_modes_share_calls_until_a_stage_fails(played):
    counts = {name: [len(requests(played[1], name, s)) for s in ("spans", "merging")] for name in ("good", "broken")}
    assert counts == {"good": [2, 2], "broken": [2 * 3, 2 * (3 + 1)]}


def test_the_best_attempt_on_the_visible_tests_counts_and_is_saved(played):
    result, _ = played
    assert scores(result, "worsener", "cascade")[0] == 0.8
    assert (result.folder / "modules/worsener/repeat-2/cascade/spans.py").read_text() == UNTURNED
    stage = result["models"]["worsener"]["cascade"]["stages"]["spans"]
    assert (stage["completion"]["value"], stage["perfect"]["value"], stage["attempts"]) == (1, 0, 3)


def test_feedback_names_the_failure_and_an_unusable_reply_costs_an_attempt(played):
    result, server = played
    _, unusable, feedback = requests(server, "mender", "spans")[-1].texts("user")
    assert "held no module" in unusable
    assert "parse('9-4,')" in feedback
    assert "result should be [[4, 9]], and is []" in feedback
    assert scores(result, "mender", "cascade") == [1, 1, 1]
    assert result["outcomes"]["mender"]["unparsed"] == 2


def test_a_cut_reply_is_never_mined_for_code(played):
    result, server = played
    assert scores(result, "cut", "cascade") == [0, 0, 0]
    assert any("`import spans` fails" in asked.texts("user")[0] for asked in requests(server, "cut", "merging"))


def test_prompts_hold_no_hidden_test_and_no_reference_that_was_not_swapped_in(played):
    _, server = played
    hidden = [
        json.loads(line)["input"][0] for path in SPANS.glob("*/hidden.jsonl") for line in path.read_text().splitlines()
    ]
    told = "".join(text for asked in server.asked for text in asked.texts("user"))
    assert [text for text in hidden if repr(text) in told] == []
    assert "'fewest'" not in told
    openings = {asked.texts("user")[0] for asked in server.asked if asked.model == "broken"}
    assert len(openings) == 5
    assert all((REFERENCES["spans"] in text) == ("has replaced yours" in text) for text in openings)
    assert not any(REFERENCES["piercing"] in text for text in openings)


def test_cost_tokens_and_the_index_follow_from_what_the_server_billed(played):
    result, server = played
    billed = [bill(asked) for asked in server.asked if asked.model == "good"]
    good = result["models"]["good"]["cascade"]
    assert good["tokens"] == sum(map(sum, billed)) / 2
    assert good["cost"] == pytest.approx(sum(given + 2 * written for given, written in billed) / 2e6)
    everyone = [found["cascade"] for found in result["models"].values()]
    spared = [1 - good[key] / max(found[key] for found in everyone) for key in ("seconds", "cost", "tokens")]
    assert good["efficiency"]["value"] == pytest.approx((1 + 1 + sum(spared)) / 5)
    assert result["frontier"]["cascade"] == ["good"]
    assert "Dollars a repeat" in (result.folder / "report.html").read_text()


def bill(asked):
    return sum(len(message["content"]) // 4 + 1 for message in asked.messages), len(scripted()(asked)) // 4 + 1


def test_verify_marks_again_and_finds_a_forged_record(played, tmp_path):
    folder = shutil.copytree(played[0].folder, tmp_path / "run")
    db = sqlite3.connect(folder / "journal.sqlite")
    for row, body in db.execute("SELECT id, body FROM records WHERE kind = 'Work'").fetchall():
        work = json.loads(unpacked(body))
        if work["source"] == BROKEN:
            work["marks"]["scores"][1] = 1
        if work["source"] == UNTURNED:
            work["source"] += "# changed\n"
        db.execute("UPDATE records SET body = ? WHERE id = ?", (json.dumps(work), row))
    db.commit()
    db.close()
    problems = "\n".join(asyncio.run(verify_run(folder)).problems)
    assert "broken repeat 1 / own / spans: marks.scores[1] is recorded as 1.0, but comes out as 0.0" in problems
    assert "worsener repeat 2 / own / spans: source is recorded as" in problems
    assert not any(f"{name} repeat" in problems for name in ("good", "mender", "unmerged", "cut"))


def test_compare_pairs_repeats(played):
    folder = played[0].folder
    change = compare_runs(folder, folder, 0.05, ["good=broken"]).models["broken"]
    assert (change.shared, change.before, change.after) == (2, 1, pytest.approx(0.05))


def test_a_run_extends_refuses_changes_and_outlives_its_folder(tmp_path, no_page):
    manifest = (SPANS / "pipeline.toml").read_text()
    folder, out = copy_spans(tmp_path, {"pipeline.toml": manifest.rpartition("[[stages]]")[0]}), tmp_path / "run"
    with ChatServer(scripted(**PLANS)) as server:
        play(server, out, ["broken"], folder, modes=["swap"])
        assert len(server.asked) == 3 + 1
        (folder / "pipeline.toml").write_text(manifest)
        extended = play(server, out, ["broken", "good"], folder)
        assert len(server.asked) == (3 + 4 + 4) + 3
        for change, said in (({"attempts": 2}, "attempts was 3"), ({"seed": 1}, "seed was 0")):
            with pytest.raises(sparring.InputError, match=said):
                play(server, out, ["broken"], folder, **change)
        (folder / "merging/brief.md").write_text("Something else.")
        with pytest.raises(sparring.InputError, match=r"merging/brief\.md has changed"):
            play(server, out, ["broken"], folder)
        shutil.rmtree(folder)
        assert play(server, out, ["broken", "good"], folder)["models"] == extended["models"]
        assert len(server.asked) == 14


def test_an_outage_is_missing_not_zero_and_unknown_cost_stays_unknown(tmp_path, no_page):
    down = {"merging": [lambda: failure(429, "no credit", type="insufficient_quota")]}
    with ChatServer(scripted(ash=down)) as server:
        config = {"models": {"ash": server.model("ash")}, "pipeline": {"folder": SPANS, "preset": "published"}}
        stopped = sparring.run("pipeline", config, out=tmp_path)
        found = stopped["models"]["ash"]["cascade"]
        assert (stopped.complete, found["reward"], found["coverage"]["bounds"]) == (False, None, [0, 1])
        down.clear()
        resumed = sparring.run("pipeline", config, out=tmp_path)
        config["models"]["ash"]["price"] = PRICE
        priced = sparring.run("pipeline", config, out=tmp_path)
    found = resumed["models"]["ash"]["cascade"]
    assert found["reward"] == {"value": 1, "low": 0, "high": 1, "n": 1}
    assert len(requests(server, "ash", "spans")) == 1
    assert (found["cost"], found["efficiency"], resumed["frontier"]["cascade"]) == (None, None, [])
    assert "unknown cost" in resumed["warnings"][0]
    assert priced["models"]["ash"]["cascade"]["efficiency"]["value"] == pytest.approx(2 / 5)


def test_a_dry_run_brackets_the_calls(tmp_path):
    config = {"models": {"ash": {"model": "chat/ash", "base_url": "http://127.0.0.1:1"}}, "pipeline": {"folder": SPANS}}
    calls = forecast(Arguments("pipeline", config, tmp_path / "run")).by_model["ash"].calls
    assert calls["low"] <= 5 * 3 + 1
    assert 5 * 5 * 3 <= calls["high"] <= 5 * 5 * 3 + 1


def test_a_demo_fails_neither_its_own_stage_nor_those_that_import_it(tmp_path, no_page):
    demo = "\nassert parse('1-2') == []\nprint(parse(input()))\nparse(None)\n"
    plans = {"right": {"spans": [fenced(REFERENCES["spans"] + demo)]}, "wrong": {"spans": [fenced(BROKEN + demo)]}}
    with ChatServer(scripted(**plans)) as server:
        result = play(server, tmp_path, list(plans), attempts=1, modes=["cascade"])
    assert [scores(result, name, "cascade") for name in plans] == [[1, 1, 1], [0.2, 0, 0]]


async def test_mended_hidden_tests_mark_the_stored_modules_again(tmp_path, no_page):
    folder, out = copy_spans(tmp_path), tmp_path / "run"
    hidden = (folder / "spans/hidden.jsonl").read_text()
    harsh = hidden + "".join(json.dumps({"input": [f"{n}-1"], "expected": [[1, n]]}) + "\n" for n in range(20, 25))
    # Its error message, which the feedback quotes, differs each time that it runs.
    restless = "import time\ndef parse(text):\n    raise ValueError(time.time_ns())\n"
    with ChatServer(scripted(ash={"spans": [fenced(restless), fenced(UNTURNED)]})) as server:
        seen = []
        for tests in (hidden, harsh, hidden + harsh.splitlines()[-1], hidden):
            (folder / "spans/hidden.jsonl").write_text(tests)
            server.asked.clear()
            result = play(server, out, ["ash"], folder)
            seen.append((scores(result, "ash", "swap")[0], [asked.stage for asked in server.asked]))
            assert (await verify_run(out)).problems == []
    # Once `spans` fails, the later stages build on the reference, and so are new requests.
    assert seen[1:] == [(0.4, ["pipeline.merging", "pipeline.piercing"]), (pytest.approx(4 / 6), []), (0.8, [])]


def test_a_mended_reference_buys_nothing_and_a_program_sends_the_new_one(tmp_path, no_page):
    folder, out = copy_spans(tmp_path), tmp_path / "run"
    with ChatServer(scripted()) as server:
        models = {"ash": server.model("ash"), "sure": {"model": "baseline/reference"}}
        config = {"models": models, "pipeline": {"folder": folder, "repeats": 1}}
        sparring.run("pipeline", config, out=out)
        (folder / "spans/reference.py").write_text(f"# mended\n{REFERENCES['spans']}")
        assert sparring.run("pipeline", config, out=out).complete and len(server.asked) == 3
        assert (out / "modules/sure/repeat-1/swap/spans.py").read_text().startswith("# mended")
        assert asyncio.run(verify_run(out)).problems == []
        (folder / "spans/visible.jsonl").write_text('{"input": ["77"], "expected": [[77, 77]]}')
        with pytest.raises(sparring.InputError, match="spans/visible tests has changed"):
            sparring.run("pipeline", config, out=out)


def test_a_program_s_work_verifies_after_its_stage_has_been_given_another_bug(tmp_path, no_page):
    folder, out = copy_spans(tmp_path), tmp_path / "run"
    config = {"pipeline": {"folder": folder, "repeats": 1}}
    sparring.run("pipeline", config, models=["baseline/bug-in-spans"], out=out)
    manifest = (folder / "pipeline.toml").read_text()
    bugs = 'bugs = [{ old = "min(pages)", new = "pages[0]" }]'
    (folder / "pipeline.toml").write_text(manifest.replace('function = "parse"', f'function = "parse"\n{bugs}'))
    assert sparring.run("pipeline", config, models=["baseline/bug-in-spans"], out=out)["calls"]["made"] == 0
    assert asyncio.run(verify_run(out)).problems == []


def test_only_the_viewer_shows_a_hidden_test(played):
    with Journal.read(played[0].folder) as journal:
        run = StoredRun.of(journal)
        case = next(case for case in run.cases(run.results()) if case.facets["model"] == "broken")
    hidden = case._replace(panes=[pane for pane in case.panes if pane.title == "Hidden tests"])
    report, viewer = sample(None, Catalogue([hidden]), [], room=10**6), Bundle(None, private=True)
    viewer.add(hidden)
    (shared,), (private,) = ([bytes(text).decode() for text in each.texts] for each in (report, viewer))
    assert "got full marks" in shared and "parse(" not in shared
    assert "parse(" in private
