"""A reader who pastes each block of a page, in order, and has no key."""

import ast
import asyncio
import importlib.util
import inspect
import subprocess
import tomllib
from pathlib import Path

from docs.tools.commands import arguments, commands, spellings
from docs.tools.config import tables
from sparring import schema
from sparring.cli import build_app
from sparring.protocols.mediate import deals, scenarios
from sparring.protocols.pipeline.records import Terms
from sparring.protocols.registry import PURPOSES
from sparring.runner.arguments import RawConfig
from tests.docs import pages, stand_ins
from tests.real.conftest import need
from tests.support.shared import ROOT

APP = build_app()
_COMMANDS = dict(commands(APP))
_TABLES = {name: table for name, table in tables().items() if name in (*PURPOSES, "train", "teach")}
_EXTRAS = {"adapters.gymnasium": "gymnasium", ".frames()": "pandas", "sparring train": "peft", "sparring teach": "peft"}


def _flags(command):
    return {flag for each in arguments(_COMMANDS[command]) for flag in spellings(each)}


def check_usage(words):
    """For a command with placeholders, or a part of one: it exists, and has these flags."""
    given = " ".join(words[1:]).replace("PROTOCOL", "duel").replace("COMMAND", "duel") + " "
    names = [name for name in _COMMANDS if given.startswith(f"{name} ") or name.startswith(given)]
    assert names or given.startswith("--"), f"There is no such command: {' '.join(words)}"
    known = {flag for name in names for flag in _flags(name)}
    flags = {word.strip("[].") for word in words if word.lstrip("[").startswith("-")}
    assert flags <= known | {"--help", "--version"}, f"There is no such flag: {' '.join(words)}"


class Reader:
    """Works in the current folder, and in this process, which saves a second or two a command."""

    def __init__(self, tmp_path_factory):
        self.tmp_path_factory, self.variables = tmp_path_factory, {"__name__": "manual"}
        self.done = []

    def paste(self, block):
        for text, package in _EXTRAS.items():
            need(text not in block.text or importlib.util.find_spec(package), f"{package}, from an extra")
        if block.language == "sh":
            for command in pages.commands(block):
                self._shell(command)
        elif block.language == "python":
            self._python(block)
        elif block.language == "toml":
            _check_toml(block.text)

    def _shell(self, command):
        words = command.words
        if "[CONFIG]" in words:
            check_usage(words)
        elif command.marked:
            if "sparring" in words:  # also after a launcher's -m
                self._try_without_a_key(words[words.index("sparring") + 1 :])
        elif str(command) in stand_ins.RUN_ELSEWHERE:
            return
        elif words == ["make", "demo"]:
            recipe = subprocess.run([*words, "--dry-run"], cwd=ROOT, capture_output=True, text=True, check=True)
            assert ".venv/bin/sparring demo" in recipe.stdout.splitlines()
            self._shell(pages.Command(["sparring", "demo"], False))
        elif words[:2] == ["sparring", "demo"] and len(words) <= 3:
            protocol = words[2] if words[2:] else "duel"
            stand_ins.demo(protocol, f"runs/demo-{protocol}", self.tmp_path_factory)
        elif words[0] == "sparring":
            stand_ins.provide(str(command), self.tmp_path_factory)
            self._run(words[1:])
        else:
            assert words[0] == "cp", f"No test runs this, and it has no `# needs ...` mark: {command}"
            subprocess.run(words, check=True)

    def _run(self, words):
        assert not APP(words, exit_on_error=False, print_error=False), f"This fails: sparring {' '.join(words)}"
        self.done.append(words)

    def _try_without_a_key(self, words):
        APP.parse_args(words, exit_on_error=False, print_error=False)
        dry_run = words if "--dry-run" in words else [*words, "--dry-run"]
        if words[0] in _COMMANDS and "--dry-run" in _flags(words[0]) and dry_run not in self.done:
            self._run(dry_run)

    def _python(self, block):
        code = compile(block.text, "<manual>", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if not block.marked and inspect.iscoroutine(pending := eval(code, self.variables)):
            asyncio.run(pending)


def _check_toml(text):
    """Keys and values. A block whose first line is a file's name is saved, for the commands that follow."""
    table = tomllib.loads(text)
    if (name := text.partition("\n")[0].removeprefix("# ")).endswith(".toml"):
        Path(name).write_text(text, encoding="utf-8")
    if "stages" in table:
        for stage in table["stages"]:
            schema.convert(stage, Terms, "the block")
    elif "topics" in table:
        assert deals.flaw(scenarios.scenario_of(table, "the block")) is None
    elif "project" not in table:
        raw = RawConfig({"models": {"ash": {"model": "chat/ash"}}} | table, "the block")
        raw.take_pilot()
        raw.validated("duel")
        for name in table.keys() & _TABLES.keys():
            schema.convert(table[name], _TABLES[name].settings, "the block", name)
