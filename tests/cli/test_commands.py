"""The commands as a user meets them."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib

import pytest

import sparring
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from tests.support import echo
from tests.support.command import sparring as command
from tests.support.command import sparring_json, write_config
from tests.support.demos import demo_run
from tests.support.server import ChatServer
from tests.support.shared import ROOT

MODEL = '[models.ash]\nmodel = "chat/x"\nbase_url = "http://127.0.0.1:1/v1"\n'


def estimates(value):
    if isinstance(value, dict) and value.keys() == {"value", "low", "high", "n"}:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from estimates(item)


def test_the_demo(tmp_path, tmp_path_factory):
    folder, _, said = demo_run("duel", tmp_path_factory)
    assert "built-in programs, not language models" in said and "sparring duel -m" in said
    places = [said.index(part) for part in ("solve rate: ", "Who solves best", "Report: ", "What noise alone would")]
    assert places == sorted(places) and sum("───" in line for line in said.splitlines()) == 1
    assert "Errors are the service's" not in said
    run = shutil.copytree(folder, tmp_path / "runs" / "demo-duel")
    result = sparring_json("demo", cwd=tmp_path)
    assert result == json.loads((run / "result.json").read_text()) and result["calls"]["made"] == 0
    assert (result["protocol"], result["complete"], result["anchor"], result["cost"]["total"]) == (
        "duel",
        True,
        "executed",
        0,
    )
    assert all(player["program"] for player in result["players"].values())
    solve = [solver["solve"]["value"] for solver in result["solvers"].values()]
    assert solve == sorted(solve, reverse=True) and solve[0] == 1 and solve[-1] < 0.15
    assert result["overall"]["lift"]["value"] > 0 and result["placebo"]["harm"]["value"] > 0
    assert all(e["low"] <= e["value"] <= e["high"] for e in estimates(result))
    assert (
        sparring_json("verify", run)["replayed"]
        == sum(s["coverage"]["played"] for s in result["solvers"].values()) * 2.5
    )


@pytest.mark.parametrize(
    ("config", "flags", "cause"),
    [
        (MODEL + "[duel]\nseedz = 2", [], "duel.toml: unknown key 'duel.seedz'. Did you mean 'seeds'?"),
        (MODEL + "max_token = 2", [], "'models.ash.max_token'. Did you mean 'max_tokens'?"),
        (MODEL + "price = { input = 1, ouput = 2 }", [], "'models.ash.price.ouput'. Did you mean 'output'?"),
        (MODEL + "[dual]", [], "unknown key 'dual'. Did you mean 'duel'?"),
        (MODEL + "[duel]\nseeds = 0", [], "duel.seeds: expected int >= 1"),
        (MODEL + '[duel]\nhinted = "no"', [], "duel.hinted: expected bool, got str"),
        (MODEL + '[duel]\ndomains = ["a", "a"]', [], "names one domain twice"),
        (MODEL + '[duel]\npreset = "publish"', [], "Did you mean 'published'?"),
        (MODEL + '[duel]\nenvironments = "absent"', [], "absent: no such folder"),
        ("seed =\u00a01", [], "no-break spaces"),
        (MODEL + "[duel\n", [], "(at line 4"),
        ("budget = nan\n" + MODEL, [], "budget: expected a finite number"),
        ('sandbox = "none"\n' + MODEL, [], "sandbox: unknown value 'none'"),
        (MODEL + 'api_key_env = "UNSET_KEY"', [], "UNSET_KEY is not set"),
        (MODEL + 'api_key_env = "sk-CANARY"', [], "never the key itself"),
        (MODEL + 'api_key = "sk-CANARY"', [], "Did you mean 'api_key_env'?"),
        (MODEL.replace("//", "//me:CANARY@"), [], "Use api_key_env"),
        (MODEL.replace("http://", ""), [], "base_url: expected an address"),
        (MODEL.replace("chat/", "chta/"), [], "Did you mean 'chat'?"),
        (MODEL + 'host = "x"', [], "the 'chat' provider has no such setting"),
        ("", [], "No model is named"),
        ("", ["-m", "gpt"], "expected provider/model"),
        ("", ["-m", "chat/x"], "--base-url"),
        ("", ["-m", "baseline/policy"], "Baseline programs write no environments"),
        ("", ["-m", "baseline/clever", "--set", "duel.environments=bundled"], "no baseline 'clever'"),
        (MODEL, ["--set", "duel.seeds"], "expected KEY=VALUE"),
        (MODEL, ["--set", "models.ash.model.x=1"], "models.ash.model: expected a table"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_bad_input_names_its_place_and_cause(tmp_path, config, flags, cause):
    (tmp_path / "duel.toml").write_text(config)
    named = {
        flag: [value for f, value in zip(flags[::2], flags[1::2], strict=True) if f == flag] for flag in ("-m", "--set")
    }
    with pytest.raises(sparring.InputError) as raised:
        set_up(Arguments("duel", tmp_path / "duel.toml", models=named["-m"], overrides=named["--set"]), None)
    assert cause in str(raised.value) and "CANARY" not in str(raised.value)


@pytest.mark.parametrize(
    "arguments",
    [
        ["duel", "absent.toml"],
        ["duel", "--budget", "lots"],
        ["duel", "--nope"],
        ["dule"],
        ["demo", "dule"],
        ["check"],
        ["play", "nope"],
    ],
    ids=" ".join,
)
def test_bad_input_exits_with_2_and_leaves_nothing(tmp_path, arguments):
    done = command(*arguments, status=2, cwd=tmp_path)
    assert done.stdout == "" and done.stderr.startswith("error: ") and not list(tmp_path.iterdir())


def test_flags_add_models_and_change_keys(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    echo.pack(tmp_path / "pack")
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs" / "duel.toml").write_text(MODEL)
    overrides = ["models.chat/m-1.5.max_tokens=9", 'models."b".revision="7"', "duel.environments=pack", "duel.seeds=3"]
    order = Arguments(
        "duel", "configs/duel.toml", None, ["chat/m-1.5", "b=chat/org/n"], overrides, base_url="http://127.0.0.1:2"
    )
    config = set_up(order, None).config
    assert list(config.names) == ["ash", "chat/m-1.5", "b@7"] and config.models["b"].remote_name == "org/n"
    assert (config.models["chat/m-1.5"].max_tokens, config.settings.seeds, len(config.sources.pack)) == (9, 3, 4)
    assert [spec.base_url for spec in config.models.values()] == [
        "http://127.0.0.1:1/v1",
        *["http://127.0.0.1:2"] * 2,
    ]


@pytest.mark.parametrize("text", ["2", "1.10", "2026-03-01"])
def test_a_number_for_a_setting_of_text_is_that_text(tmp_path, text):
    overrides = [f"models.{text}.revision={text}", f"renew.writer={text}", "renew.count=3"]
    config = set_up(Arguments("renew", None, tmp_path, [f"{text}=baseline/steps-3"], overrides), None).config
    assert (config.models[text].revision, config.settings.writer, config.settings.count) == (text, text, 3)


@pytest.mark.parametrize(
    ("protocol", "given", "flag"),
    [("audit", "a.csv", "--set audit.items="), ("tools", "", "--set tools.domain="), ("choose", "a.csv", "--on eval=")],
)
def test_data_in_place_of_a_config_is_shown_its_flag(tmp_path, protocol, given, flag):
    (tmp_path / "a.csv").write_text("question,answer\nWhat is 2 + 2?,4\n")
    with pytest.raises(sparring.InputError, match=flag):
        sparring.run(protocol, tmp_path / given, models=["openai/x"], out=tmp_path / "run")


def test_a_folder_with_other_peoples_files_is_not_overwritten(tmp_path):
    (tmp_path / "result.json").write_text("mine")
    with pytest.raises(sparring.InputError, match="would be overwritten"):
        sparring.run("duel", echo.config({"p": {"model": "baseline/policy"}}, "bundled"), out=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_init_writes_a_config_that_holds_with_every_comment_switched_on(tmp_path):
    command("init", "duel", cwd=tmp_path)
    assert sparring_json("duel", "duel.toml", "--dry-run", cwd=tmp_path)["calls"]["typical"] > 0
    assert "already exists" in command("init", "duel", cwd=tmp_path, status=2).stderr
    everything = tomllib.loads(re.sub(r"^# (\w+ = )", r"\1", (tmp_path / "duel.toml").read_text(), flags=re.MULTILINE))
    everything["models"]["birch"]["price"] = everything["models"]["ash"]["price"]
    assert set_up(Arguments("duel", everything), None, dry=True).config.budget == 50


# Those of `train`, `teach` and the `training` pathway need an extra, and tests/train checks them.
TRAINING = ("train-", "teach-", "practice-training")
EXAMPLES = [path for path in sorted(ROOT.glob("examples/*.toml")) if not path.name.startswith(TRAINING)]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_are_valid(path):
    protocol = "history" if path.stem == "models" else path.stem.partition("-")[0]
    assert set_up(Arguments(protocol, path), None, dry=True).players


def test_play_takes_commands_and_shows_control_codes_as_text(tmp_path):
    code = (
        echo.source(steps=1)
        .replace("random.Random(seed).randrange(1000, 10**6)", "seed")
        .replace("Room", "\\x1b[2J ≤ Room")
    )
    room = echo.write(tmp_path / "room", code=code)
    won = command(
        "play", room, "--seed", 5, "--hint", input="say 4\nsay 5\n", env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    ).stdout
    assert echo.HINT in won and "\\x1b[2J \\u2264 Room" in won and won.endswith("Won on turn 2, with reward 1.\n")
    assert "left before the game ended" in command("play", room, input="").stderr
    assert "Won on turn" in command("play", "slow_fuse", "--policy").stdout


def test_a_run_survives_a_locale_that_is_not_utf8(tmp_path):
    echo.write(tmp_path / "room", author="三 ≤", hint="≤ 三")
    with ChatServer(lambda asked: "≤ 三" + echo.GIVE_UP) as server:
        config = write_config(tmp_path / "duel.toml", echo.config({"模型": server.model("x")}, "room", seeds=1))
        old = os.environ | {
            "LC_ALL": "C",
            "PYTHONUTF8": "0",
            "PYTHONCOERCECLOCALE": "0",
            "PYTHONWARNDEFAULTENCODING": "1",
        }
        assert "\\u6a21" in command("duel", config, "--out", tmp_path / "run", env=old).stdout
    assert "模型" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sparring", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "cyclopts" in imported and "duel" in done.stdout
    assert not imported & {"openai", "anthropic", "google", "aiohttp", "numpy", "torch", "matplotlib", "genai_prices"}


def test_doctor_names_keys_and_shows_none(tmp_path):
    done = command("doctor", "--json", env=os.environ | {"OPENAI_API_KEY": "CANARY-1", "PATH": str(tmp_path)})
    status = {finding["name"]: finding["status"] for finding in json.loads(done.stdout)["findings"]}
    assert [status[name] for name in ("sandbox", "openai", "anthropic", "agent/codex")] == [
        "ok",
        "ok",
        "absent",
        "absent",
    ]
    assert "CANARY" not in done.stdout + done.stderr
    (tmp_path / "duel.toml").write_text('[models.a]\nmodel = "anthropic/x"')
    assert "ANTHROPIC_API_KEY" in command("doctor", tmp_path / "duel.toml", status=1).stdout.splitlines()[-1]


async def test_run_works_inside_a_running_loop_as_in_a_notebook(tmp_path):
    config = echo.config({"p": {"model": "baseline/policy"}}, echo.write(tmp_path / "room"))
    first = sparring.run("duel", config, out=tmp_path / "run")
    second = await asyncio.wait_for(sparring.arun("duel", config, out=tmp_path / "run"), 300)
    assert isinstance(first, sparring.Result) and second.to_dict()["solvers"] == first["solvers"]
    assert all(getattr(sparring, name) for name in sparring.__all__)
