"""One scripted player, met first by Sparring itself and then by each harness on the exported pack."""

import itertools
import json
from types import SimpleNamespace

import pytest
from aiohttp import web

from sparring.engine.journal import Journal
from sparring.export.formats import export_run
from sparring.protocols.history.records import Attempt
from sparring.protocols.history.samples import Sample
from tests.support import echo
from tests.support.exports import read_rows, run_without_page
from tests.support.server import ChatServer, failure, streamed

TURNS = 3
# Each room's name says how the player behaves in it, and the value whether that passes. Two moves win.
ROOMS = {
    "clean": True,
    "quits": False,
    "stumbles": True,
    "dawdles": False,
    "cut": False,
    "thinks": False,
    "overflows": False,
    "peeks": True,
}
# Wins only where it cannot read the machine's files.
_PEEK = """
try:
    open("/etc/passwd").close()
    EchoEnv.step = lambda self, action: ("Files can be read.", 0.0, True, False, {})
except OSError:
    pass
"""


def said(messages):
    """The player's text and its finish reason."""
    room, right, turn = echo.situation(messages)[0], echo.right_move(messages), len(messages) // 2
    if room == "quits":
        return echo.GIVE_UP, "stop"
    if (room == "stumbles" and turn == 1) or (room == "dawdles" and turn < 3):
        return "Let me see.", "stop"
    if room == "thinks":
        return f"<think>{right}</think>Hm.", "stop"
    return right, "length" if room == "cut" else "stop"


def _script(answers):
    def script(asked):
        if not asked.messages[1]["content"].startswith("Room"):
            text, finish = answers.get(asked.messages[-1]["content"], "No idea."), "stop"
        elif echo.situation(asked.messages)[0] == "overflows":
            return failure(400, "This model's maximum context length is exceeded.", code="context_length_exceeded")
        else:
            text, finish = said(asked.messages)
        if asked.body.get("stream"):
            return streamed(text, finish, usage=(len(json.dumps(asked.messages)) // 4, 5))
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
        usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25}
        head = {"id": "1", "object": "chat.completion", "created": 0, "model": "ash"}
        return web.json_response({**head, "choices": [choice], "usage": usage})

    return script


def _shown(server):
    """What the player was shown in the requests since the last look."""
    asked, server.asked = server.asked, []
    return sorted([m["content"] for m in each.messages if m["role"] != "assistant"] for each in asked)


@pytest.fixture(scope="session")
def _played(tmp_path_factory):
    folder, answers = tmp_path_factory.mktemp("adapters"), {}
    for room in ROOMS:
        code = echo.source(room, steps=2) + _PEEK * (room == "peeks")
        echo.write(folder / "given" / room, code=code, details=f"max_turns = {TURNS}")
    with ChatServer(_script(answers)) as server:
        models = {"ash": server.model("ash")}
        duel = run_without_page("duel", echo.config(models, folder / "given", seeds=1, hinted=False), out=folder / "d")
        export_run(duel.folder, "environments", folder / "pack")
        export_run(duel.folder, "rl", folder / "rl.jsonl")
        rows = read_rows(folder / "rl.jsonl")
        passed = {f"{row['task']}/{row['instance'].split()[-1]}": row["label"] for row in rows}
        assert {(key.split("/")[0], won) for key, won in passed.items()} == set(ROOMS.items())
        # Sparring sends a prompt that overflowed again with lower caps, in case the cap was to blame.
        plays = [prompt for prompt, _ in itertools.groupby(_shown(server))]
        echo.write(folder / "pack" / "broken", code="class BrokenEnv:\n    def __init__(self, max_turns): 1 / 0\n")

        run_without_page(
            "history", {"models": models, "history": {"tiers": [1], "count": 4, "repeats": 1}}, out=folder / "h"
        )
        with Journal.read(folder / "h") as journal:
            samples = list(journal.records(Sample))
            assert len(list(journal.records(Attempt))) == len(samples) == 4
        right = {sample.id: number % 2 == 0 for number, sample in enumerate(samples)}
        for sample in samples:
            answers[sample.messages[-1]["content"]] = f"\\boxed{{{sample.answer if right[sample.id] else 'none'}}}"
        yield SimpleNamespace(
            server=server,
            pack=folder / "pack",
            passed=passed,
            plays=plays,
            right=right,
            questions=_shown(server),
            shown=lambda: _shown(server),
        )


@pytest.fixture
def own(_played):
    """Sparring's own scores (`passed`, `right`) and prompts (`plays`, `questions`). `pack` has gained a broken room."""
    _played.server.asked = []
    return _played
