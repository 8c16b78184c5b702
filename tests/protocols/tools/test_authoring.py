"""`author --style workflow`, with scripted models."""

import json

import pytest

import sparring
from sparring.export.formats import export_run
from sparring.export.handoff.tasks import read_task
from sparring.loops import run_to_end
from sparring.protocols.tools.checks import check_domain
from tests.support import command
from tests.support.workflows import PARTS, design, payment, player

pytestmark = pytest.mark.usefixtures("no_page")


def write(folder, model, **settings):
    (folder / "brief.txt").write_text("A library's desk.")
    table = {"brief": str(folder / "brief.txt"), "count": 2, **settings}
    return sparring.run("workflow", {"models": {"ash": model}, "workflow": table}, out=folder / "run")


def amounts(folder):
    rows = map(json.loads, (folder / "run" / "tasks.jsonl").read_text().splitlines())
    return [row["actions"][0]["arguments"]["amount"] for row in rows]


def test_the_folder_becomes_a_sandboxed_domain_that_grows_and_exports(tmp_path):
    assert write(tmp_path, player())["admitted"] == 2
    more = write(tmp_path, player(), count=5)
    # A task takes a draft, a review, and two calls each of the user and the verifier.
    assert more["calls"]["made"] == 3 * 6 and amounts(tmp_path) == [1, 2, 3, 4, 5]
    assert (tmp_path / "run" / "domain.toml").read_text() == "sandboxed = true\n"
    assert run_to_end(check_domain(tmp_path / "run")).ok
    assert sparring.verify(tmp_path / "run").problems == []
    assert export_run(tmp_path / "run", "harbor", tmp_path / "tasks").written == 5


def test_an_export_has_the_users_edits_and_never_trusts_the_tools(tmp_path):
    write(tmp_path, player())
    run = tmp_path / "run"
    (run / "policy.md").write_text("Never waive a fine.")
    (run / "tasks.jsonl").write_text((run / "tasks.jsonl").read_text().splitlines()[1])
    (run / "domain.toml").unlink()
    export_run(run, "harbor", tmp_path / "tasks")
    (exported,) = map(read_task, tmp_path.glob("tasks/*/tests/task.json.gz"))
    assert "Never waive a fine." in exported.prompt and exported.group == "task-2" and exported.domain.module.sandboxed


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"db": "[1, 2]"}, "<db> is not the JSON"),
        ({"tools": PARTS["tools"] + "\nopen(__file__ + '.left', 'w')"}, "It runs in the sandbox"),
        ({"tools": PARTS["tools"] + "\ndef renew(db): pass"}, "The trial never calls renew"),
        ({"trial": PARTS["trial"].replace("B-10", "B-30")}, "of lend, fails: Error: That book is out"),
    ],
)
def test_a_faulty_design_is_named_and_mended(parts, cause, tmp_path, caplog, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tag,) = parts
    with caplog.at_level("INFO", "sparring"):
        result = write(tmp_path, player([design(**parts), f"<{tag}>\n{PARTS[tag]}\n</{tag}>"]), count=1)
    assert cause in result["designs"][0] and cause in caplog.text and result["admitted"] == 1
    assert not list(tmp_path.rglob("*.left"))


def test_it_stops_if_no_design_passes(tmp_path):
    result = write(tmp_path, player(["No."]), repairs=1)
    assert not result.complete and "workflow.repairs=5" in result["stopped"] and len(result["designs"]) == 2
    assert not (tmp_path / "run" / "tools.py").exists()


def test_it_stops_early_if_no_task_passes(tmp_path, caplog):
    with caplog.at_level("INFO", "sparring"):
        result = write(tmp_path, player(written=lambda _: payment(1, "M-9")), count=40)
    assert not result.complete and result["drafts"] == {"failed to run": 4 * 3}
    assert caplog.text.count("is rejected (failed to run): Call 1, of pay_fine, fails") == 4


def test_a_duplicate_is_replaced(tmp_path):
    result = write(tmp_path, player(written=lambda number: payment(max(2, number))))
    assert amounts(tmp_path) == [2, 3] and result["drafts"] == {"admitted": 2, "duplicate": 1}


def test_the_command_needs_a_brief_and_spares_a_domain_that_exists(tmp_path):
    flags = "author", "--style", "workflow", "-m", "ollama/any", "--dry-run", "--out", tmp_path
    assert "with --brief" in command.sparring(*flags, status=2).stderr
    (tmp_path / "tools.py").write_text("")
    assert "already holds a tools.py" in command.sparring(*flags, status=2).stderr
