import ntpath
import types
from pathlib import PureWindowsPath

import pytest

from sparring import files
from sparring.errors import InputError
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_every_reader_of_text_takes_the_same_encodings(tmp_path, encoding):
    text = "name\n" + "plain\n" * 50_000 + "„Grüße“ ± ½ café\n" * 20_000
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert files.read_text(path) == "".join(TextFile.checked(path).pieces()) == text
    assert read_table(path, ["name"]).text("name") == text.splitlines()[1:]


def test_a_stray_byte_does_not_garble_the_rest_of_a_file(tmp_path):
    (path := tmp_path / "hint.txt").write_bytes("café\n".encode() + "café".encode("cp1252"))
    with pytest.raises(InputError, match="line 2: the encoding is mixed"):
        files.read_text(path)


@pytest.mark.parametrize("padding", ["", " "])
def test_another_encoding_is_not_taken_for_utf16(tmp_path, padding):
    (path := tmp_path / "a.txt").write_bytes(f"模型、評価\n{padding}".encode("shift_jis"))
    with pytest.raises(InputError, match="not text in UTF-8"):
        TextFile.checked(path)


def test_a_source_is_the_users_file_or_else_what_the_run_stored_or_else_the_bundled_one(tmp_path):
    ours = tmp_path / "ours.txt"
    ours.write_text("ours")

    def read(name, stored):
        return files.read_source(name, tmp_path, files.read_text, stored, bundled=ours)

    assert [read("bundled", None), read("bundled", "stored"), read("gone.txt", "stored")] == ["ours", *["stored"] * 2]
    with pytest.raises(InputError, match=r"gone\.txt: No such file"):
        read("gone.txt", None)
    (tmp_path / "bundled").write_text("theirs")
    assert read("bundled", "stored") == "theirs"
