import json
import sys
from pathlib import Path

import pytest

import sparring
from tests.support import echo
from tests.support.command import write_config
from tests.support.made_up import SECRETS

pytestmark = pytest.mark.usefixtures("no_page")
PLAYER = """
import json, re, sys
request = json.load(sys.stdin)
with open("requests.jsonl", "a") as log:
    log.write(json.dumps(request) + "\\n")
number = re.search(r"number is (\\d+)", request["messages"][-1]["content"])[1]
sys.stdout.buffer.write(f"\\u2264 \\\\boxed{{say {number}}}\\n".encode())
"""


def duel(folder, program, **settings):
    echo.write(folder / "room")
    (folder / "player.py").write_text(program)
    model = {"model": "command/mine", "command": [sys.executable, "-S", "player.py"], **settings}
    config = write_config(folder / "duel.toml", echo.config({"ash": model}, "room", seeds=1, hinted=False))
    return sparring.run("duel", config, out=folder / "run")


def test_a_program_plays_from_the_configs_folder(tmp_path):
    result = duel(tmp_path, PLAYER)
    assert result["solvers"]["ash"]["solve"]["value"] == 1 and result["cost"]["total"] is None
    last = json.loads((tmp_path / "requests.jsonl").read_text().splitlines()[-1])
    assert last.keys() == {"stage", "messages"} and last["stage"] == "duel.play"
    assert [message["role"] for message in last["messages"]] == ["system", *["user", "assistant"] * 2, "user"]
    assert last["messages"][2]["content"].startswith("≤ ")


def test_a_program_that_fails_or_says_nothing_is_missing(tmp_path):
    failed = duel(tmp_path / "a", "print('\\\\boxed{give up}'); raise SystemExit('no licence')", retries=1)
    assert not failed.complete and failed["solvers"]["ash"]["solve"] is None
    assert failed["outcomes"]["ash"]["error"] == 1 and "no licence" in failed["warnings"][-1]
    silent = duel(tmp_path / "b", "print()", retries=1)
    assert not silent.complete and silent["solvers"]["ash"]["solve"] is None
    assert [silent["outcomes"]["ash"][kind] for kind in ("error", "retried", "empty")] == [1, 2, 0]


def test_a_key_that_a_program_prints_is_not_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "CANARY-1")
    result = duel(tmp_path, "import os; raise SystemExit('bad ' + os.environ['OTHER_API_KEY'])", retries=0)
    assert "bad [key]" in result["warnings"][-1] and b"CANARY" not in (tmp_path / "run/journal.sqlite").read_bytes()


def test_a_program_inherits_every_variable_and_the_secrets_that_it_echoes_are_not_stored(tmp_path, monkeypatch):
    for name, value in {**SECRETS, "MOVE": "\\boxed{give up}"}.items():
        monkeypatch.setenv(name, value)
    program = f"import os\nfor name in {[*SECRETS, 'MOVE']}: print(os.environ[name])"
    result = duel(tmp_path, program)
    assert result["outcomes"]["ash"]["answered"] == 1
    assert any("replaced before the reply was stored" in warning for warning in result["warnings"])
    assert not [path for path in (tmp_path / "run").rglob("*.*") if b"CANARY" in path.read_bytes()]


@pytest.mark.parametrize("printing", ["os.system('env')", "print(dict(os.environ))", "raise SystemExit(os.environ)"])
def test_a_printed_environment_is_not_stored_whatever_its_names(tmp_path, monkeypatch, printing):
    monkeypatch.setenv("MY_THING", "CANARY words")
    duel(tmp_path, f"import os\n{printing}", retries=0)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").rglob("*.*"))
    assert b"MY_THING" in stored and b"CANARY" not in stored


def test_pass_env_keeps_other_variables_from_a_program(tmp_path, monkeypatch):
    for name in ("WANTED", "OTHER"):
        monkeypatch.setenv(name, "CANARY words")
    program = "import os\nprint(os.environ['WANTED'], file=open('seen', 'w'))\nraise SystemExit(str(os.environ))"
    warning = duel(tmp_path, program, pass_env=["WANTED"], retries=0)["warnings"][-1]
    assert (tmp_path / "seen").read_text() == "CANARY words\n"
    assert "OTHER" not in warning and b"CANARY" not in (tmp_path / "run/journal.sqlite").read_bytes()


def test_the_deadline_ends_the_program_and_what_it_started(tmp_path):
    program = "import subprocess\nchild = subprocess.Popen(['sleep', '600'])\n"
    program += "open('pid', 'w').write(str(child.pid))\nchild.wait()"
    assert not duel(tmp_path, program, timeout=2, retries=0).complete
    status = Path(f"/proc/{(tmp_path / 'pid').read_text()}/status")
    assert not status.exists() or "zombie" in status.read_text()


def test_a_program_that_is_not_there_is_bad_input(tmp_path):
    with pytest.raises(sparring.InputError, match=r"models\.ash: command: 'no-such-program'"):
        duel(tmp_path, "", command=["no-such-program"])
