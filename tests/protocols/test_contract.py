"""What every protocol gives its users: each registered one, and two from another package. All players are scripted."""

import csv
import json
import shutil
import sqlite3

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.export.formats import export_run
from sparring.protocols.history.sources import installed
from sparring.protocols.registry import PURPOSES
from sparring.report.sampling import Catalogue
from sparring.runner.comparison import compare_runs
from sparring.runner.result import build_result
from sparring.runner.stored import StoredRun
from tests.support import authors, workflows
from tests.support.demos import DEMOS, demo_run
from tests.support.server import ChatServer

PACKAGE = """
import msgspec
import sparring


@sparring.protocol
async def doubling(run):
    for model in run.models:
        for number in range(8):
            chat = run.scope(model, number).chat(model)
            await chat.score("right", (await chat.say(f"Double {number}.")).text == str(2 * number))


class Settings(msgspec.Struct):
    count: int = 8


async def halve(run, config):
    async def ask(model, number):
        chat = run.scope(model, number).chat(model)
        reply = await chat.say(f"Halve {2 * number}.")
        await chat.score("right", reply.text == str(number), item=number)

    await run.gather(*(ask(model, number) for model in run.models for number in range(config.settings.count)))


HALVING = sparring.Protocol(name="halving", settings=Settings, run=halve, metrics=[sparring.Rate("right")])
"""
THEIRS = {"doubling": "their_package:doubling", "halving": "their_package:HALVING"}
WRITE_TASKS = ("author", "synthesize", "workflow")  # and score no model


def script(asked):
    if asked.stage == "synthesize.write":
        return f"<world>\n{installed()['fleet'].text}</world>"
    if asked.stage.startswith(("workflow.", "tools.")):
        return workflows.served(asked)
    return "4" if asked.stage == "ask" else authors.willing(lambda *_: True)(asked)


@pytest.fixture(scope="module", autouse=True)
def their_package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site-packages")
    (folder / "their_package.py").write_text(PACKAGE)
    (info := folder / "their_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: their-package\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[sparring.protocols]\n" + "".join(f"{k} = {v}\n" for k, v in THEIRS.items())
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield


@pytest.fixture(scope="module", params=[*PURPOSES, *THEIRS])
def made(request, tmp_path_factory):
    """A finished run of each. Its server has gone, so nothing that follows can call a model."""
    name, folder = request.param, tmp_path_factory.mktemp("contract")
    if name in DEMOS:
        return name, demo_run(name, tmp_path_factory).folder
    (folder / "spec.txt").write_text("A fleet of vans.")
    spec = str(folder / "spec.txt")
    table = {"author": {"count": 1}, "synthesize": {"spec": spec}, "workflow": {"count": 1, "brief": spec}}.get(
        name, {}
    )
    with ChatServer(script) as server:
        config = {"models": {model: server.model(model) for model in ("ash", "birch")}, name: table}
        assert sparring.run(name, config, out=folder / "run").complete
    return name, folder / "run"


@pytest.fixture
def copy(made, tmp_path):
    return shutil.copytree(made[1], tmp_path / "run")


def findings(result):
    """All but what tells one execution from another."""
    return {key: value for key, value in result.items() if key not in ("summary", "calls", "warnings")}


def test_it_resumes_with_no_call_to_the_same_result(made, copy, no_page):
    before = json.loads((copy / "result.json").read_text())
    result = sparring.run(made[0], out=copy)
    assert result.complete and result["calls"]["made"] == 0 < result["calls"]["replayed"]
    assert findings(result.to_dict()) == findings(before)


def test_it_verifies_and_notices_a_changed_score(made, copy):
    if made[0] not in WRITE_TASKS:
        with (db := sqlite3.connect(copy / "journal.sqlite")):
            db.execute("UPDATE scores SET value = value + 0.25 WHERE id = (SELECT min(id) FROM scores WHERE value = 0)")
        db.close()
    found = sparring.verify(copy)
    of_scores = [problem for problem in found.problems if "is stored as 0.25, but the method gives 0" in problem]
    assert found.replayed and found.notes == [] and len(of_scores) == (made[0] not in WRITE_TASKS)
    # The results of a function come from its stored scores, so its result.json then differs too.
    assert found.problems == of_scores or made[0] == "doubling"


def test_its_report_links_only_to_cases_that_it_has(made):
    with Journal.read(made[1]) as journal:
        run = StoredRun.of(journal)
        sections, cases = build_result(run, results := run.results())._sections, Catalogue(run.cases(results))
    assert len({case.key for case in cases.cases}) == len(cases.cases) > 0
    links = [where for section in sections for row in section.links for where in row if where]
    assert [where for where in links if not cases.select(where)] == []
    assert links or made[0] in WRITE_TASKS
    assert "<table" in (made[1] / "report.html").read_text()


def test_it_compares_with_itself(made):
    if made[0] in WRITE_TASKS:
        with pytest.raises(sparring.InputError, match="no scored items"):
            compare_runs(made[1], made[1], None, [])
        return
    found = compare_runs(made[1], made[1], None, [])
    assert found.verdict == "held" and found.models
    assert all(change.shared and not change.broken for change in found.models.values())


def test_it_exports_its_calls_and_scores(made, tmp_path):
    def rows(name):
        with (tmp_path / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    export_run(made[1], "csv", tmp_path / "tables")
    calls = {row["call"] for row in rows("calls")}
    assert len(calls) >= json.loads((made[1] / "result.json").read_text())["cost"]["calls"] > 0
    if made[0] not in WRITE_TASKS:
        scores = rows("scores")
        assert len(scores) == len(sparring.read_results(made[1])) > 0
        assert {row["call"] for row in scores} <= {*calls, ""}
        assert {row["decided_by"] for row in scores} <= {"executed", "corpus", "judged"}
