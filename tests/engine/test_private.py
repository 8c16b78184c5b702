"""Who can read a run, and where it may lie."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path, PureWindowsPath

import pytest

import sparring
from sparring.engine.journal import Journal
from sparring.grading.corpus.index import open_index
from tests.support import echo
from tests.support.server import ChatServer
from tests.support.shared import ROOT

pytestmark = pytest.mark.usefixtures("no_page")
FIXTURES = ROOT / "tests" / "fixtures"
JOURNAL = ("journal.sqlite", "journal.sqlite-wal", "journal.sqlite-shm")


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def modes(folder, *names):
    return [(folder / name).stat().st_mode & 0o777 for name in names]


@pytest.mark.parametrize("made_by_user", [False, True])
def test_a_journal_is_private_while_it_is_written_and_so_is_a_folder_that_the_run_made(tmp_path, made_by_user):
    out, seen = tmp_path / "run", []
    if made_by_user:
        out.mkdir(0o750)

    def script(asked):
        seen.append(modes(out, ".", ".lock", *JOURNAL))
        return echo.GIVE_UP

    with ChatServer(script) as server:
        sparring.run("duel", echo.config({"ash": server.model("ash")}, echo.pack(tmp_path / "pack", 1)), out=out)
    assert seen[0] == [0o750 if made_by_user else 0o700, *[0o600] * 4]


def test_resuming_tightens_a_released_journal_and_the_files_that_a_crash_left_beside_it(tmp_path):
    folder = shutil.copytree(FIXTURES / "audit-format-1", tmp_path / "run")
    (folder / JOURNAL[0]).chmod(0o644)
    with contextlib.closing(sqlite3.connect(folder / JOURNAL[0])) as reader:
        reader.execute("SELECT * FROM meta").fetchall()
        assert modes(folder, *JOURNAL) == [0o644] * 3
        assert sparring.run("audit", out=folder).complete
        assert modes(folder, *JOURNAL) == [0o600] * 3


def test_a_run_and_an_index_open_on_a_windows_network_path(tmp_path, monkeypatch):
    """Here /tmp/a is spelled as Windows spells \\\\tmp\\a, whose server is tmp. Linux reads //tmp/a as /tmp/a."""
    folder = shutil.copytree(FIXTURES / "audit-format-1", tmp_path / "a run #1")
    monkeypatch.setattr(Path, "as_uri", lambda path: PureWindowsPath(f"/{path}").as_uri())
    assert not folder.as_uri().startswith("file:///")
    with Journal.read(folder) as journal, open_index(FIXTURES / "corpus-format-1.sqlite") as index:
        assert journal.paid_stages() and index.count("Marie Curie", "Warsaw") == 2
