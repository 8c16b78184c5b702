import ntpath
import types
from pathlib import PureWindowsPath

from sparring import files


class WindowsPath(PureWindowsPath):
    def absolute(self):
        return self


def test_a_path_on_another_of_windows_drives_stays_absolute(monkeypatch):
    monkeypatch.setattr(files, "os", types.SimpleNamespace(path=ntpath))
    monkeypatch.setattr(files, "Path", WindowsPath)
    assert files.relative(r"C:\work\duel.toml", r"C:\work\runs\duel") == r"..\..\duel.toml"
    assert files.relative(r"C:\work\duel.toml", r"D:\runs\duel") == r"C:\work\duel.toml"
