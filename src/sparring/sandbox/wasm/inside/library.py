"""The standard library for a guest that has no files: its sources are packed into memory during the build."""

import importlib.machinery
import types
import zlib
from pathlib import Path

_ROOT = Path("/python")
# These need a screen, a terminal or an installer.
_LEFT_OUT = {"curses", "ensurepip", "idlelib", "pydoc_data", "test", "tkinter", "turtledemo", "venv"}


class Library:
    """A finder and loader, for `sys.meta_path`."""

    def __init__(self) -> None:
        self._packed = {
            path.relative_to(_ROOT).as_posix(): zlib.compress(path.read_bytes(), 1)
            for entry in _ROOT.iterdir()
            if entry.name not in _LEFT_OUT
            for path in (entry.rglob("*.py") if entry.is_dir() else [entry] * (entry.suffix == ".py"))
        }

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        stem = name.replace(".", "/")
        for file, is_package in ((f"{stem}/__init__.py", True), (f"{stem}.py", False)):
            if file in self._packed:
                return importlib.machinery.ModuleSpec(name, self, loader_state=file, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        assert module.__spec__
        file = module.__spec__.loader_state
        module.__file__ = f"{_ROOT}/{file}"
        exec(compile(zlib.decompress(self._packed[file]), module.__file__, "exec", dont_inherit=True), vars(module))
