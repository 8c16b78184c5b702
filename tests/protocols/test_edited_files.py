"""No command replaces a file that it did not write, or one that has been edited since."""

import shutil

import pytest

import sparring
from sparring.cli.generate import generate
from sparring.cli.report import report
from sparring.protocols.duel.saving import retire_others
from sparring.run_files import LEDGER, RunFiles
from tests.support.demos import demo_run
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
MINE = "\n# my own change\n"


def edit(path):
    path.write_text(path.read_text("utf-8") + MINE, "utf-8")
    return path.read_bytes()


@pytest.mark.parametrize("listed", [True, False], ids=["", "with no list of its files"])
@pytest.mark.parametrize(
    ("protocol", "pattern"),
    [("duel", "environments/*/env.py"), ("evolve", "benchmark.jsonl"), ("pipeline", "modules/**/*.py")],
)
def test_a_rerun_keeps_an_edit_and_says_so(tmp_path, protocol, pattern, listed):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / f"{protocol}-format-1", tmp_path / "run")
    sparring.run(protocol, out=folder)
    path = min(folder.glob(pattern))
    path.write_text(path.read_text("utf-8").replace("def ", "def my_", 1), "utf-8")
    edited = path.read_bytes()
    if not listed:
        (folder / LEDGER).unlink()
    result = sparring.run(protocol, out=folder)
    assert path.read_bytes() == edited
    assert [warning for warning in result["warnings"] if "left alone" in warning] == [
        f"{path} is not as the run wrote it, so it was left alone. No score comes from it."
    ]


def test_an_edited_result_is_moved_aside_and_an_unedited_one_is_replaced(tmp_path, tmp_path_factory):
    folder = shutil.copytree(demo_run("history", tmp_path_factory).folder, tmp_path / "run")
    sparring.run("history", out=folder)
    assert not list(folder.glob("*.edited*"))
    for name in ("result.edited.json", "result.edited-2.json"):
        edited = edit(folder / "result.json")
        report(folder)
        assert (folder / name).read_bytes() == edited
        assert MINE not in (folder / "result.json").read_text("utf-8")


def test_a_result_that_the_run_never_listed_is_kept_once(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/history-format-1", tmp_path / "run")
    stored = (folder / "result.json").read_bytes()
    for _ in range(2):
        report(folder)
    assert [path.read_bytes() for path in folder.glob("result.*.json")] == [stored]


def test_an_environment_is_updated_or_retired_whole_or_not_at_all(tmp_path):
    first = {f"environments/{name}/{file}": "first" for name in ("mine", "plain") for file in ("env.py", "hint.txt")}
    RunFiles(tmp_path).write(first)
    edit(tmp_path / "environments/mine/env.py")
    folder = RunFiles(tmp_path)
    for name in ("mine", "plain"):
        folder.write({f"environments/{name}/{file}": "second" for file in ("env.py", "hint.txt")})
    retire_others(folder, [], ["mine", "plain"])
    found = {path.relative_to(tmp_path).as_posix(): path.read_text() for path in tmp_path.glob("*/**/*.*")}
    assert found == {
        "environments/mine/env.py": "first" + MINE,
        "environments/mine/hint.txt": "first",
        "drafts/plain/retired/env.py": "second",
        "drafts/plain/retired/hint.txt": "second",
    }


def test_generate_replaces_only_its_own_unedited_file(tmp_path):
    def write(path, count):
        generate(count=count, out=path, tier=[1], workers=1)
        return len(path.read_bytes().splitlines())

    journal = shutil.copy(ROOT / "tests/fixtures/history-format-1/journal.sqlite", tmp_path / "journal.sqlite")
    rows = tmp_path / "rows.jsonl"
    assert [write(rows, 1), write(rows, 2)] == [1, 2]
    for path, before in ((journal, journal.read_bytes()), (rows, edit(rows))):
        with pytest.raises(sparring.InputError, match="did not write it, or it has been edited"):
            write(path, 1)
        assert path.read_bytes() == before
