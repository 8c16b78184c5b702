"""The exports here are model-written from the published description. We have seen no real one."""

import hashlib
import json

import pytest
from msgspec.structs import replace

from sparring import InputError
from sparring.content.packs import BUNDLED
from sparring.export.importing.fitting import wants_box, with_one_class
from sparring.export.importing.manifest import read_export
from sparring.export.importing.pack import import_pack
from sparring.play.environment import Environment, read_environment
from sparring.play.instance import Script, replay
from tests.support.command import sparring_json

DOOR = """\
import re


class {name}:
    def __init__(self, max_turns=24):
        pass

    def reset(self, seed=None):
        return "A door. You may knock or wait. Put the command in \\\\boxed{{}}.", {{}}

    def step(self, action):
        {unwrap}
        if action == "knock":
            return "It opens.", 1.0, True, False, {{}}
        return f"Cannot do {{action}}.", 0.0, False, False, {{}}
"""
UNWRAP = r"""action = (re.findall(r"\\boxed\{(.*)\}", action) or ["that"])[-1]"""
BOXED, BARE = (DOOR.format(name="DoorEnv", unwrap=unwrap) for unwrap in (UNWRAP, "pass"))


def publish(folder, code=BOXED, manifest=None, **changes):
    """An export of one environment, with each part in a file of its own."""
    (folder / "door").mkdir(parents=True, exist_ok=True)
    (folder / "door" / "env.py").write_text(code)
    (folder / "door" / "privileged.json").write_text(json.dumps({"hints": ["Be polite.", "Then go in."]}))
    (folder / "door" / "metadata.json").write_text('{"round": 1}')
    row = {"id": "door-1", "author": "ash", "domain": "causal diagnosis", "class_name": "DoorEnv", "max_turns": 12}
    row |= {"source": "door/env.py", "source_sha256": hashlib.sha256(code.encode()).hexdigest()}
    row |= {"metadata": "door/metadata.json", "privileged": "door/privileged.json", "unknown": 1} | changes
    (folder / "manifest.json").write_text(json.dumps({"format_version": 1, "environments": [row]} | (manifest or {})))
    return folder


async def test_the_command_writes_a_pack_that_plays(tmp_path, box):
    said = sparring_json("import", publish(tmp_path / "in"), "--out", tmp_path / "pack")
    assert [(each["name"], each["boxed"], each["problem"]) for each in said["imported"]] == [("door-1", True, None)]
    door = read_environment(tmp_path / "pack" / "door-1")
    assert door == Environment("door-1", "ash", "causal diagnosis", BOXED, "Be polite.\nThen go in.", None, 12, True)
    assert json.loads((tmp_path / "pack" / "door-1" / "metadata.json").read_text()) == {"round": 1}
    assert (await replay(box, door, Script(0, ["knock"]))).won


@pytest.mark.parametrize(
    "privileged",
    [
        {"hints": "A\nB"},
        {"hints": ["A", " ", "B"]},
        {"hints": {"first": "A", "second": "B"}},
        {"hints": [{"id": "h1", "text": "A"}, {"id": "h2", "text": "B"}]},
        '{"hints": ["A", "B"]}',
    ],
)
def test_parts_may_be_inline_and_hints_of_any_shape(tmp_path, privileged):
    (row,) = read_export(publish(tmp_path, source=BOXED, metadata={"round": 2}, privileged=privileged))
    assert (row.environment.source, row.environment.hint, row.metadata) == (BOXED, "A\nB", {"round": 2})


def test_windows_line_ends_and_paths_and_awkward_ids(tmp_path):
    publish(tmp_path, source="door\\env.py", id="../../ash/door", max_turns=12.0)
    (tmp_path / "door" / "env.py").write_bytes(BOXED.replace("\n", "\r\n").encode())
    (row,) = read_export(tmp_path / "manifest.json")
    assert row.environment.source == BOXED and row.environment.name.startswith("ash_door.")
    assert row.environment.max_turns == 12


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"source_sha256": "0" * 64}, r"environments\[0\]: the source does not match source_sha256"),
        ({"source": BARE}, "does not match source_sha256"),
        ({"source": "../outside.json"}, r"\.source: the path .* leaves the export's folder"),
        ({"privileged": "link.json"}, r"\.privileged: the path .* leaves"),
        ({"metadata": "/outside.json"}, r"\.metadata: the path .* leaves"),
        ({"source": "door/other.py"}, "there is no file"),
        ({"source": "a\0b"}, "there is no file"),
        ({"privileged": {"hints": []}}, "holds no text under hints"),
        ({"privileged": None}, "lacks the key privileged"),
        ({"privileged": "door/env.py"}, r"env\.py: not valid JSON"),
        ({"max_turns": 0}, "max_turns: expected int >= 1"),
        ({"class_name": "X); import os; ("}, "is not the name of a class"),
        ({"manifest": {"format_version": 2}}, "format_version is 2, and only 1 can be read"),
        ({"manifest": {"environments": [{"id": 1, "source": BARE, "privileged": ["A"]}] * 2}}, "has the id '1' too"),
    ],
)
async def test_a_bad_export_is_explained_and_nothing_is_written(tmp_path, changes, cause):
    (tmp_path / "outside.json").write_text('{"hints": "secret"}')
    (publish(tmp_path / "in", **changes) / "link.json").symlink_to(tmp_path / "outside.json")
    with pytest.raises(InputError, match=cause):
        await import_pack(tmp_path / "in", tmp_path / "pack")
    assert not (tmp_path / "pack").exists()


async def test_imported_code_runs_only_in_the_sandbox(tmp_path):
    publish(tmp_path / "in", f"open({str(tmp_path / 'ran')!r}, 'w')\n{BOXED}", source_sha256=None)
    (imported,), warnings = await import_pack(tmp_path / "in", tmp_path / "pack")
    assert "PermissionError" in imported.problem and not (tmp_path / "ran").exists()
    assert "does not run in the sandbox" in warnings[0] and "no source_sha256" in warnings[1]


async def test_a_box_is_wanted_by_behaviour_and_not_by_the_word(box):
    hidden = BOXED.replace("\\\\boxed{}", "a box").replace("\\\\boxed", "\\\\b.xed")
    assert "boxed" in BARE and "boxed" not in hidden
    found = [await wants_box(box, Environment("door", "", "", source, "Be polite.")) for source in (BARE, hidden)]
    assert found == [False, True]
    lamps = read_environment(BUNDLED / "harbour_lamps")
    assert not await wants_box(box, replace(lamps, source=f"{lamps.source}\nUNUSED = 'boxed'"))


@pytest.mark.parametrize("name", ["Door", "DoorEnv"])
async def test_the_named_class_is_the_one_played(box, name):
    source = DOOR.format(name=name, unwrap="pass") + f"\nclass ShutEnv({name}):\n    step = None\n"
    door = Environment("door", "", "", with_one_class(source, name), "")
    assert (await replay(box, door, Script(0, ["knock"]))).won
