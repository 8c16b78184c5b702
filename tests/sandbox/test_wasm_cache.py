"""The built guest is kept whole and private. Copies of the real build stand in for further builds."""

import asyncio
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sparring.sandbox import SandboxUnavailable
from sparring.sandbox.wasm import build, cache, host

KILLED = """
import os, pathlib, sys
from sparring.sandbox.wasm import build
build.ensure(pathlib.Path(sys.argv[1]), "key", lambda stage: ((stage / "built").write_text("half"), os._exit(9)))
"""


@pytest.fixture(scope="module")
def real():
    asyncio.run(host.load_machine())
    return cache.intact(cache.folder(cache.key()), cache.key()).read_bytes()


def test_builders_at_once_build_once_after_a_killed_one(real, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False).returncode == 9
    assert cache.intact(tmp_path, "key") is None
    made = []
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: build.ensure(tmp_path, "key", lambda stage: made.append(stage) or real), range(3)))
    assert len(made) == 1
    assert {path.name for path in tmp_path.iterdir()} == {".lock", cache.intact(tmp_path, "key").name}


@pytest.mark.parametrize("damage", ["one bit", "writable by others", "not loadable"])
async def test_a_bad_copy_is_built_again(real, damage, tmp_path, monkeypatch, capsys):
    async def copy(folder, key):
        build.ensure(folder, key, lambda _: real)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(host, "_build", copy)
    key, content = cache.key(), b"junk" if damage == "not loadable" else real
    path = cache.folder(key) / cache.name(key, content)
    path.write_bytes(content[:9999] + bytes([content[9999] ^ 1]) + content[10000:] if damage == "one bit" else content)
    path.chmod(0o666 if damage == "writable by others" else 0o600)
    for told in (True, False):
        await host.load_machine()
        assert ("Building the wasm sandbox" in capsys.readouterr().err) == told
    assert cache.intact(path.parent, key).read_bytes() == real


@pytest.mark.parametrize("trouble", ["shared", "in a shared folder", "a file"])
def test_an_unusable_cache_gives_way_to_a_private_folder(trouble, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    usual = cache.folder("key")
    (usual.parent if trouble == "in a shared folder" else usual).chmod(0o777)
    cache.temporary.cache_clear()
    if trouble == "a file":
        shutil.rmtree(tmp_path / "sparring")
        (tmp_path / "sparring").touch()
    folder = cache.folder("key")
    assert not folder.is_relative_to(tmp_path) and folder.stat().st_mode & 0o777 == 0o700
    assert "XDG_CACHE_HOME" in capsys.readouterr().err


async def test_a_failed_build_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (cache.folder("key") / ".lock").mkdir()
    with pytest.raises(SandboxUnavailable, match=r"could not be built.*unable to open"):
        await host.load_machine()
