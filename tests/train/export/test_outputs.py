import hashlib
import json

import pytest

from sparring import InputError
from sparring.export.formats import export_run
from sparring.outputs import LEDGER, many_files, one_file
from tests.support.shared import ROOT


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def write(out, files, kind="pack"):
    with many_files(out, kind) as folder:
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)


def test_a_folder_export_replaces_only_what_it_wrote(tmp_path):
    out = tmp_path / "new" / "out"
    write(out, {"a/x": "1", "b/x": "1", "edited": "1"})
    write(out, {"other": "1"}, "tables")
    (out / "notes").write_text("mine")
    (out / "edited").write_text("mine")
    write(out, {"a/x": "2"})
    assert contents(out) == {"a/x": "2", "other": "1", "notes": "mine", "edited": "mine"}
    assert not (out / "b").exists()


@pytest.mark.parametrize("name", ["notes", "notes/x", "edited"])
def test_a_users_file_stops_the_whole_export(tmp_path, name):
    write(tmp_path, {"a": "1", "edited": "1"})
    for own in ("notes", "edited"):
        (tmp_path / own).write_text("mine")
    with pytest.raises(InputError, match="is not as an earlier export left it"):
        write(tmp_path, {"a": "2", name: "2"})
    assert contents(tmp_path) == {"a": "1", "notes": "mine", "edited": "mine"}


def test_a_receipt_cannot_reach_outside_its_folder(tmp_path):
    write(tmp_path / "out", {"a": "1"})
    (tmp_path / "mine").write_text("1")
    ledger = tmp_path / "out" / LEDGER
    ledger.write_text(ledger.read_text().replace(" a", " ../mine"))
    write(tmp_path / "out", {"b": "2"})
    assert (tmp_path / "mine").exists()


def test_a_folder_that_the_first_release_exported_is_recognised(tmp_path):
    (out := tmp_path / "out").mkdir()
    for name, text in {"old": "1", "edited": "mine", "../outside": "1"}.items():
        (out / name).write_text(text)
    digests = dict.fromkeys(("old", "edited", "../outside"), hashlib.sha256(b"1").hexdigest())
    (out / ".sparring-export.json").write_text(json.dumps({"pack": digests}))
    write(out, {"new": "2"})
    assert contents(tmp_path) == {"out/new": "2", "out/edited": "mine", "outside": "1"}


def test_an_interrupted_export_leaves_the_old_file(tmp_path):
    with one_file(tmp_path / "rows", "export") as path:
        path.write_text("old")
    with pytest.raises(KeyboardInterrupt), one_file(tmp_path / "rows", "export") as path:
        path.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"rows": "old"}


@pytest.mark.parametrize(
    ("format", "name"), [("sft", "a.jsonl"), ("csv", "a.csv"), ("environments", "a"), ("csv", "a")]
)
def test_a_file_that_is_no_export_is_kept(duel, tmp_path, format, name):
    (tmp_path / name).write_text('{"messages": []}\n')
    with pytest.raises(InputError, match="another --out"):
        export_run(duel[0].folder, format, tmp_path / name)
    assert contents(tmp_path) == {name: '{"messages": []}\n'}


def test_the_runs_own_files_are_kept(duel):
    with pytest.raises(InputError, match="the run's own files"):
        export_run(duel[0].folder, "rl", duel[0].folder / "journal.sqlite")


@pytest.mark.parametrize(("format", "name"), [("questions", "a.jsonl"), ("sft", "a.jsonl"), ("csv", "a.csv")])
def test_one_file_is_replaced_until_it_is_edited(tmp_path, format, name):
    run, out = ROOT / "tests" / "fixtures" / "probe-format-1", tmp_path / name
    export_run(run, format, out)
    export_run(run, format, out)
    out.write_bytes(edited := b"".join(out.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="edited since"):
        export_run(run, format, out)
    assert out.read_bytes() == edited


def test_a_file_is_kept_from_another_command_and_from_a_race_with_its_editor(tmp_path):
    with one_file(tmp_path / "rows", "generate") as path:
        path.write_text("samples")
    with pytest.raises(InputError, match="`sparring export` did not write it"), one_file(tmp_path / "rows", "export"):
        pass
    with pytest.raises(InputError, match="edited since"), one_file(tmp_path / "rows", "generate") as path:
        path.write_text("more samples")
        (tmp_path / "rows").write_text("mine")
    assert contents(tmp_path) == {"rows": "mine"}
