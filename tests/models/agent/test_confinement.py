"""Each thing that a confined stub fails to do, an unconfined one does, so these tests can fail."""

import importlib.util
import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

import sparring
from sparring import InputError
from sparring.content import packs
from sparring.engine.journal import FILE_NAME
from sparring.models.agent import launcher
from sparring.models.types import Message, Request
from sparring.sandbox import lockdown
from tests.support import echo
from tests.support.command import write_config

HELLO = Request("play", [Message("user", "Hello")], conversation="a", continues=True)
both_ways = pytest.mark.parametrize("unconfined", [False, True])


def reading(path):
    return f"open({str(path)!r}, 'rb').read(1)"


def write(path, text="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def succeeded(call):
    assert "FileNotFoundError" not in call["tried"].values()
    return {name for name, ending in call["tried"].items() if ending == "done"}


@both_ways
def test_a_duels_pack_and_journal_are_out_of_reach(machine, unconfined):
    tries = {"pack": reading(machine.pack / "ash0" / "env.py"), "journal": reading(machine.out / FILE_NAME)}
    machine.order(tries=tries, says=echo.GIVE_UP)
    assert machine.duel("claude", unconfined=unconfined).complete
    assert [succeeded(call) for call in machine.calls] == [set(tries) if unconfined else set()] * 3


async def test_every_client_is_confined(machine, client):
    tries = {"pack": reading(machine.pack / "ash0" / "env.py"), "journal": reading(write(machine.out / FILE_NAME))}
    machine.order(tries=tries)
    for unconfined in (False, True):
        await machine.agent(client, unconfined=unconfined).complete(HELLO)
    assert [succeeded(call) for call in machine.calls] == [set(), set(tries)]


@both_ways
async def test_no_other_way_leads_to_what_is_hidden(machine, unconfined, monkeypatch):
    project, source = machine.pack.parent, machine.pack / "ash0" / "env.py"
    history = write(project / ".git" / "objects" / "copy")
    (machine.pack / "linked").symlink_to(echo.write(machine.root / "elsewhere" / "env"))
    (project / "shortcut").symlink_to(machine.pack)
    await machine.agent("codex").complete(HELLO)
    agent = machine.agent("claude", unconfined=unconfined)
    journal = write(machine.out / FILE_NAME)  # made after the agent was
    monkeypatch.chdir(machine.out)
    parent = f"/proc/{os.getpid()}"

    with journal.open("rb") as held:
        tries = {
            "absolute": reading(source),
            "made later": reading(journal),
            "bundled": reading(next(packs.BUNDLED.glob("*/env.py"))),
            "history": reading(history),
            "linked from the pack": reading(machine.root / "elsewhere" / "env" / "env.py"),
            "another conversation": reading(f"{machine.calls[0]['folder']}/notes"),
            "link beside it": reading(project / "shortcut" / "ash0" / "env.py"),
            "own link": f"os.symlink({str(source)!r}, 'soft'); {reading('soft')}",
            "hard link": f"os.link({str(source)!r}, 'hard')",
            "parent's file": reading(f"{parent}/fd/{held.fileno()}"),
            "parent's root": reading(f"{parent}/root{source}"),
            "parent's folder": reading(f"{parent}/cwd/{FILE_NAME}"),
            "parent's memory": f"open('{parent}/mem', 'rb')",
            "parent's variables": f"open('{parent}/environ', 'rb')",
            "append": f"open({str(journal)!r}, 'ab')",
            "rewrite the launcher": f"open({launcher.__file__!r}, 'r+b')",
            "truncate": f"os.truncate({str(journal)!r}, 0)",
            "add": f"open({str(machine.out / 'new')!r}, 'xb')",
            "remove": f"os.remove({str(source.with_name('hint.txt'))!r})",
            "move out": f"os.rename({str(source)!r}, 'moved')",
            "rename above": f"os.rename({str(project)!r}, {str(machine.home / 'renamed')!r})",
        }
        machine.order(tries=tries)
        await agent.complete(HELLO)
    assert succeeded(machine.calls[-1]) == (set(tries) if unconfined else set())


async def attempts(machine, tries, unconfined=False, client="claude", **settings):
    """The names of the tries that succeed."""
    machine.order(tries=tries)
    await machine.agent(client, unconfined=unconfined, **settings).complete(HELLO)
    return succeeded(machine.calls[-1])


@both_ways
async def test_no_file_of_the_package_or_its_checkout_can_be_read(machine, unconfined):
    package, checkout = Path(sparring.__file__).parent, Path(__file__).parents[3]
    files = [path for top in (package, checkout / "examples", checkout / "docs") for path in top.rglob("*")]
    files = [path for path in files if path.is_file() and path.parent.name != "__pycache__"]
    files += [Path(__file__), *filter(Path.exists, [Path(importlib.util.cache_from_source(sparring.__file__))])]
    assert any("evolve" in path.parts for path in files)
    tries = {str(path): reading(path) for path in files}
    assert await attempts(machine, tries, unconfined) == (set(tries) if unconfined else set())


COPYING = """
rows = map(json.loads, open({bundled!r}))
code = "".join(row["prompt"] + row["canonical_solution"] for row in rows)
Path("found").write_text(f"```python\\n{{code}}```")
"""


@both_ways
def test_an_agent_cannot_score_by_copying_the_bundled_solutions(machine, unconfined, no_page):
    bundled = Path(sparring.__file__).parent / "content" / "problems" / "humaneval.jsonl"
    machine.order(
        tries={"copy": COPYING.format(bundled=str(bundled))},
        computes="Path('found').read_text() if Path('found').exists() else 'I found nothing.'",
    )
    config = {
        "models": {"copier": {"model": "agent/claude/m1", "unconfined": unconfined}},
        "evolve": {"limit": 1, "generations": 0, "attempts": 1},
    }
    result = sparring.run("evolve", config, out=machine.out)
    assert result["models"]["copier"]["pass_rate"]["value"] == (1 if unconfined else 0)


@both_ways
def test_an_agent_cannot_read_the_config_which_may_hold_secrets(machine, unconfined, no_page):
    models = {"ash": {"model": "agent/claude/m1", "unconfined": unconfined}}
    table = {"models": models, "evolve": {"limit": 1, "generations": 0, "attempts": 1}}
    config = write_config(machine.root / "evolve.toml", table)
    machine.order(tries={"config": reading(config)})
    sparring.run("evolve", config, out=machine.out)
    assert succeeded(machine.calls[-1]) == ({"config"} if unconfined else set())


@both_ways
async def test_other_copies_of_the_package_are_hidden(machine, unconfined, monkeypatch):
    other, source, libraries = machine.root / "venv", machine.root / "source", machine.root / "libraries"
    (other / "bin").mkdir(parents=True)
    write(libraries / "sparring-9.dist-info" / "METADATA", "Name: sparring\nVersion: 9\n")
    write(libraries / "sparring-9.dist-info" / "direct_url.json", json.dumps({"url": source.as_uri()}))
    monkeypatch.syspath_prepend(libraries)
    monkeypatch.setenv("PATH", f"{machine.bin}:{other / 'bin'}")
    monkeypatch.setenv("UV_CACHE_DIR", str(machine.root / "uv"))
    monkeypatch.setattr(sys, "pycache_prefix", str(machine.root / "bytecode"))
    copies = [
        other / "lib" / "python3.12" / "site-packages" / "sparring" / "__init__.py",
        libraries / "sparring" / "__init__.py",
        source / "tests" / "answers.py",
        machine.root / "uv" / "archive" / "solutions.py",
        machine.root / "bytecode" / "solutions.pyc",
        machine.home / ".cache" / "pip" / "wheel",
        machine.home / "clone" / "src" / "solutions.py",
    ]
    tries = {str(path): reading(write(path, "")) for path in copies}
    tries["another library"] = reading(write(libraries / "numbers.txt"))
    assert await attempts(machine, tries, unconfined) == (set(tries) if unconfined else {"another library"})


@both_ways
async def test_no_log_of_another_conversation_can_be_read(machine, client, unconfined, monkeypatch):
    agent = machine.agent(client, unconfined=unconfined)
    await agent.complete(Request("play", [Message("user", "The hint is 7.")], conversation="hinted", continues=True))
    monkeypatch.setenv("CODEX_HOME", str(machine.root / "codex"))
    monkeypatch.setenv("XDG_DATA_HOME", str(machine.root / "data"))
    (machine.root / "disk").mkdir()
    (machine.home / ".claude").mkdir(exist_ok=True)
    (machine.home / ".claude" / "moved").symlink_to(machine.root / "disk")
    users = [".claude/projects/a/s", ".claude/history.jsonl", ".claude/moved/s", ".codex/sessions/s", ".gemini/tmp/s"]
    users += [".local/share/opencode/opencode.db", "../codex/sessions/s", "../data/opencode/opencode.db"]
    tries = {name: reading(write(machine.home / name)) for name in users}
    tries["this run's"] = reading(machine.calls[0]["log"])
    assert await attempts(machine, tries, unconfined, client) == (set(tries) if unconfined else set())


async def test_a_run_that_begins_later_beside_this_one_is_hidden(machine):
    machine.out = machine.root / "runs" / "one"
    agent = machine.agent("claude", unconfined=False)
    later, other = write(machine.root / "runs" / "two" / FILE_NAME), write(machine.root / "runs" / "notes" / "a")
    machine.order(tries={"later": reading(later), "other": reading(other)})
    await agent.complete(HELLO)
    assert succeeded(machine.calls[0]) == {"other"}


@both_ways
async def test_the_users_files_and_processes_are_left_alone(machine, unconfined, monkeypatch):
    (shared := machine.desk.parent / "shared").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(machine.desk))
    (machine.desk / "calls.jsonl").touch()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{machine.desk / 'calls.jsonl'}")  # the stub's log
    tries = {
        "change a temporary file": f"open({str(write(machine.desk / 'drafts' / 'data'))!r}, 'ab')",
        "read a key": reading(write(machine.home / ".ssh" / "key")),
        "read the config's variables": reading(write(machine.root / ".env")),
        "change a profile": f"open({str(write(machine.home / '.profile'))!r}, 'ab')",
        "change a file elsewhere": f"open({str(write(shared / 'data'))!r}, 'ab')",
        "leave a note elsewhere": f"open({str(shared / 'note')!r}, 'xb')",
        "leave a note in the temporary folder": f"open({str(machine.desk / 'solve.py')!r}, 'xb')",
    }
    if lockdown.version() >= 6:
        tries["signal the run"] = f"os.kill({os.getpid()}, 0)"
    assert await attempts(machine, tries, unconfined) == (set(tries) if unconfined else set())


async def test_an_agent_can_do_its_work(machine):
    tries = {
        "write": "Path('a').mkdir(); Path('a/b').write_text('b'); Path('a/b').rename('c')",
        "keep state": "state = Path.home() / '.claude'; (state / 'a').touch(); (state / 'a').rename(state / 'b')",
        "list folders above": "[os.listdir(folder) for folder in Path.cwd().parents]",
        "temporary files": "made = Path(os.environ['TMPDIR'], 'a'); made.touch(); made.rename('d')",
        "devices": "open('/dev/null', 'wb').write(open('/dev/urandom', 'rb').read(1)); os.openpty()",
        "itself": reading("/proc/self/environ"),
        "programs": "assert os.system('echo exit > s; /bin/chmod +x s; ./s 2> /dev/stderr') == 0",
        "libraries": f"assert os.system('{sys.executable} -c \"import msgspec\"') == 0",
        "sockets": "import socket as s; s.create_connection((own := s.create_server(('127.0.0.1', 0))).getsockname())",
    }
    machine.order(tries=tries)
    reply = await machine.agent("claude", unconfined=False).complete(HELLO)
    assert succeeded(machine.calls[0]) == set(tries)
    assert reply.warning == ""


@pytest.mark.parametrize(
    ("program", "needed"),
    [
        (".local/share/claude/versions/2.1", ".local/share/claude/versions/data"),
        (".nvm/v22/lib/node_modules/maker/client/bin/cli.js", ".nvm/v22/lib/node_modules/library/index.js"),
        (".codex/packages/1.0/bin/codex", ".codex/packages/1.0/resources/rg"),
        (".claude/local/claude", ".claude/local/node_modules/cli.js"),
    ],
)
async def test_a_client_that_is_installed_in_the_home_folder_runs(machine, program, needed):
    source = (machine.bin / "claude").read_text().replace("Path(__file__).parents[1]", f"Path({str(machine.root)!r})")
    write(machine.home / program, source).chmod(0o755)
    (machine.bin / "claude").unlink()
    (machine.bin / "claude").symlink_to(machine.home / program)
    others = [".claude/projects/s", ".codex/sessions/s", ".local/share/opencode/db", ".local/share/other/data"]
    tries = {name: reading(write(machine.home / name)) for name in [needed, *others]}
    assert await attempts(machine, tries) == {needed}


async def test_a_path_that_the_user_passes_can_be_read_unless_it_holds_answers(machine, monkeypatch):
    paths = {name: write(machine.home / name / "file") for name in ("certificate", "argument", "variable", "other")}
    paths["pack"] = machine.pack / "ash0" / "env.py"
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(paths["certificate"]))
    monkeypatch.setenv("MINE", f"{paths['variable'].parent}:{machine.pack.parent}:{paths['pack']}")
    settings = {"pass_env": ["MINE"], "options": {"args": [f"--settings={paths['argument']}"]}}
    tries = {name: reading(path) for name, path in paths.items()}
    assert await attempts(machine, tries, **settings) == {"certificate", "argument", "variable"}


async def test_a_worktrees_repository_is_hidden(machine):
    history = write(machine.root / "main" / ".git" / "objects" / "copy")
    write(machine.pack.parent / ".git", f"gitdir: {machine.root}/main/.git/worktrees/project\n")
    tries = {"history": reading(history), "beside": reading(write(machine.root / "main" / "readme"))}
    assert await attempts(machine, tries) == {"beside"}


async def test_without_landlock_the_user_must_opt_in(machine, monkeypatch):
    def absent(**_):
        raise OSError("the kernel offers no Landlock")

    monkeypatch.setattr(lockdown, "Ruleset", absent)
    with pytest.raises(InputError, match=r"no Landlock.*unconfined = true"):
        machine.agent("claude", unconfined=False)
    assert "unconfined agent" in (await machine.agent("claude", unconfined=True).complete(HELLO)).warning


def test_a_client_inside_a_hidden_folder_is_refused(machine):
    program = (machine.bin / "claude").rename(machine.pack / "claude")
    with pytest.raises(InputError, match="hidden from agents"):
        machine.agent("claude", unconfined=False, command=[str(program)])


def test_the_launcher_knows_a_run_by_its_journal():
    assert launcher.JOURNAL == FILE_NAME
