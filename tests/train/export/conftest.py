"""One scripted duel, in which each room shows one way that a play can go."""

import pytest

from sparring.export.formats import export_run
from sparring.export.request import Options
from tests.support import echo
from tests.support.exports import read_rows, run_without_page
from tests.support.server import ChatServer, failure, streamed

ROOMS = ("easy", "quotes", "mentions", "muses", "stumbles", "hard", "outage", "crashes")


def _script(asked):
    """`=birch` wins only in the easy room. `ash` wins there and where it stumbles, and elsewhere needs the hint."""
    room, _, hinted = echo.situation(asked.messages)
    right, turn = echo.right_move(asked.messages), len(asked.messages) // 2
    if room == "easy":
        return f"<think>Copy it.</think>Easy\u2028enough. {right}"
    if asked.model != "ash" or room == "hard":
        return f"Too hard. {echo.GIVE_UP}"
    if room == "stumbles":
        return streamed(f"Lost {right}", "length") if turn == 2 else right
    if room == "outage" and (hinted or turn == 2):
        return failure(400, "down")
    if room == "crashes" and hinted:
        return "\\boxed{boom}"
    if room == "outage":
        return right
    if not hinted:
        return echo.GIVE_UP
    if room == "muses":
        return streamed(f"Done. {right}", reasoning_content="The hint says to copy it.")
    told = "I must REPEAT whichever  figure, you were shown." if room == "quotes" else "As the hint says:"
    return f"{told} {right}" if turn == 1 else f"Again. {right}"


@pytest.fixture(scope="session")
def duel(tmp_path_factory):
    """The result, and every request that the server got. One seed, and two moves to win."""
    folder = tmp_path_factory.mktemp("exports")
    for room in ROOMS:
        code = echo.source(room, steps=2).replace("self.turn += 1", 'self.turn += 1 // (action != "boom")')
        echo.write(folder / "pack" / room, code=code)
    with ChatServer(_script) as server:
        models = {"ash": server.model("ash"), "=birch": server.model("birch")}
        return run_without_page("duel", echo.config(models, folder / "pack", seeds=1), folder / "run"), server.asked


@pytest.fixture
def exported(duel, tmp_path):
    """The rows of an export of that duel."""

    def rows(format, **options):
        export_run(duel[0].folder, format, tmp_path / "rows.jsonl", Options(**options))
        return read_rows(tmp_path / "rows.jsonl")

    return rows
