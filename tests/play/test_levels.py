"""Levels and naive.py, in `sparring play` and `sparring check`."""

import pytest

from sparring.play.environment import read_environment, write_environment
from sparring.runner.checking import check_paths
from tests.support import echo
from tests.support.command import sparring, sparring_json


def test_play_passes_the_level_and_its_turns(tmp_path):
    room = echo.write_levelled(tmp_path / "room", details="max_turns = 2\nturns_per_level = 3\n")
    assert "Won on turn 1," in sparring("play", room, "--policy").stdout
    played = sparring("play", room, "--policy", "--level", 5).stdout
    assert "[5/14]" in played and "Won on turn 5," in played
    write_environment(tmp_path / "copy" / "room", harder := read_environment(room).at(5))
    assert read_environment(tmp_path / "copy" / "room") == harder


@pytest.mark.parametrize("command", ["play", "check"])
def test_a_level_that_cannot_be_played_is_refused(tmp_path, command):
    plain = sparring(command, echo.write(tmp_path / "plain"), "--level", 2, status=2)
    zero = sparring(command, echo.write_levelled(tmp_path / "room"), "--level", 0, status=2)
    assert "takes a level" in plain.stderr and ">= 1" in zero.stderr


def test_check_names_the_level_that_has_a_flaw(tmp_path):
    sound, draw = echo.levelled(), "random.Random(seed).randrange(1000, 10**6)"
    flat = sound.replace("level = level", "level, self.shown = 1, level")
    rooms = {
        "sound": {},
        "unwinnable": {"details": "max_turns = 2\n"},
        "blind": {"code": sound.replace(draw, f"1234 if self.level == 2 else {draw}")},
        "flat": {"code": flat},
        "labelled": {"code": flat.replace("Room", "Level {self.shown}. Room")},
        "coarse": {"code": sound.replace("level = level", "level = 1 + level // 2")},
        "tempting": {"naive": echo.POLICY},
    }
    for name, flaw in rooms.items():
        echo.write_levelled(tmp_path / name, **flaw)
    checked = {each["name"]: each for each in sparring_json("check", tmp_path, status=1)["checked"]}
    assert {name: [(p["check"], p["level"]) for p in each["problems"]] for name, each in checked.items()} == {
        "sound": [],
        "unwinnable": [("solvability", 3)],
        "blind": [("blind", 2)],
        "flat": [("level", 2)],
        "labelled": [],
        "coarse": [],
        "tempting": [("naive", 1)],
    }
    assert [name for name, each in checked.items() if "print another number" in str(each["notes"])] == ["labelled"]
    assert (checked["sound"]["levels"], checked["sound"]["naive_wins"]) == ([1, 2, 3], 0)
    assert "level 9)" in sparring("check", tmp_path / "sound", "--level", 9).stdout


async def test_a_level_without_its_key_or_the_reverse_is_explained_and_progress_is_told(tmp_path):
    optional, told = echo.levelled(), []
    echo.write(tmp_path / "a_key_alone", details="levels = 3\n")
    for name, code in {"b_optional": optional, "c_needed": optional.replace("level=1", "*, level")}.items():
        echo.write_levelled(tmp_path / name, code=code, levels=0)
    key_alone, unused, needed = (verdict for _, verdict in await check_paths([tmp_path], 0, progress=told.append))
    assert "env.toml has `levels`, but the constructor takes no `level`" in key_alone.problems[0].detail
    assert unused.ok and "none is passed until env.toml has `levels = N`" in unused.notes[0]
    assert "needs a `level`, but env.toml has no `levels`" in needed.problems[0].detail
    assert len(told) == 3 and told[-1].endswith("(3 of 3).")
