"""Builds the guest into a cache folder. It runs as a program, which can be stopped and gives its memory back."""

import contextlib
import os
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path

from sparring.sandbox.wasm import cache, engine

_LOCK_SECONDS = 3600
_KEPT_SECONDS = 30 * 86400


def ensure(folder: Path, build: str, make: Callable[[Path], bytes | bytearray]) -> None:
    """Publish what `make` returns, unless another process has done so by the time that this one has the lock."""
    # SQLite's own lock is portable, and ends with the process however that ends.
    with contextlib.closing(sqlite3.connect(folder / ".lock", timeout=_LOCK_SECONDS, isolation_level=None)) as lock:
        lock.executescript("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE")
        if (path := cache.intact(folder, build)) and engine.load(engine.new_engine(), path):
            return
        _tidy(folder, build)
        (stage := folder / "stage").mkdir()
        try:
            content = make(stage)
            (built := stage / "built").write_bytes(content)
            built.chmod(0o600)
            built.replace(folder / cache.name(build, content))
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _tidy(folder: Path, build: str) -> None:
    """Remove what a killed build left, damaged copies of this one, and old ones."""
    shutil.rmtree(folder / "stage", ignore_errors=True)
    for path in folder.glob(f"*{cache.SUFFIX}"):
        with contextlib.suppress(OSError):  # on Windows, one that is in use
            if path.name.startswith(build) or time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()


def compile_guest(stage: Path) -> bytearray:
    """CPython with the guest's program already imported, as native code."""
    import componentize_py
    import wasmtime
    from wasmtime.component import Component

    inside, root, output = cache.SANDBOX / "wasm" / "inside", stage / "root", stage / "guest.wasm"
    for source in cache.sources():
        target = root / "sparring" / "sandbox" / source.relative_to(cache.SANDBOX)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    (root / "app.py").write_bytes(b"from sparring.sandbox.wasm.inside.program import WitWorld, prepare\nprepare()")
    native = wasmtime.wat2wasm((inside / "native.wat").read_text(encoding="utf-8"))
    (root / "native.cpython-314-wasm32-wasi.so").write_bytes(native)
    componentize_py.componentize(
        wit_path=[str(inside / "guest.wit")],
        worlds=["guest"],
        features=[],
        all_features=False,
        world_module=None,
        python_path=[str(root)],
        module_worlds=[],
        app_name="app",
        output_path=str(output),
        stub_wasi=False,
        import_interface_names=[],
        export_interface_names=[],
        full_names=False,
        intersect_world=None,
    )
    return Component(engine.new_engine(), output.read_bytes()).serialize()


if __name__ == "__main__":
    os.umask(0o077)
    try:
        ensure(Path(sys.argv[1]), sys.argv[2], compile_guest)
    except Exception as error:
        sys.exit(" ".join(str(error).partition("Stack backtrace")[0].split())[-500:])  # the host shows one line
