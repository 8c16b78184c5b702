import ntpath
import types
from pathlib import PureWindowsPath

import pytest

from sparring import files
from sparring.grading.corpus.textfiles import TextFile
from sparring.tables import read_table


class WindowsPath(PureWindowsPath):
    def absolute(self):
        return self


def test_a_path_on_another_of_windows_drives_stays_absolute(monkeypatch):
    monkeypatch.setattr(files, "os", types.SimpleNamespace(path=ntpath))
    monkeypatch.setattr(files, "Path", WindowsPath)
    assert files.relative(r"C:\work\duel.toml", r"C:\work\runs\duel") == r"..\..\duel.toml"
    assert files.relative(r"C:\work\duel.toml", r"D:\runs\duel") == r"C:\work\duel.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_reader_of_text_takes_the_same_encodings(tmp_path, encoding):
    text = "name\n" + "plain\n" * 50_000 + "„Grüße“ ± ½ café\n" * 20_000
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert files.read_text(path) == "".join(TextFile.checked(path).pieces()) == text
    assert read_table(path, ["name"]).text("name") == text.splitlines()[1:]
