import json
import os
from collections import Counter
from itertools import islice

import msgspec
import pytest

from sparring.cli.generate import generate
from sparring.errors import InputError
from sparring.protocols.history.generation import write_samples
from sparring.protocols.history.samples import Sample, diagnose, is_correct, read
from sparring.protocols.history.schedule import schedule
from sparring.protocols.history.simulator.operators import OPERATORS
from sparring.protocols.history.sources import WorldSource, installed
from tests.support.command import sparring_json

TWO = ["campaign", "warehouse"]
WAREHOUSE = installed()["warehouse"].text


@pytest.fixture
def rows(tmp_path):
    def made(count=12, **options):
        generate(count=count, out=tmp_path / "rows.jsonl", **{"tier": [1, 2], "workers": 1, **options})
        return [json.loads(line) for line in (tmp_path / "rows.jsonl").read_bytes().splitlines()]

    return made


def folder(root, name, text):
    (root / name).mkdir(parents=True)
    (root / name / "world.py").write_text(text, encoding="utf-8")
    return str(root / name)


def test_a_row_has_the_documented_shape(rows):
    for row in rows():
        keys = "id world theme tier family operator events invalid_events messages answer checklist depth level"
        assert list(row) == keys.split()
        roles = [message["role"] for message in row["messages"]]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        assert row["events"] == sum(message["content"].count("\n#") for message in row["messages"])


@pytest.mark.parametrize("worlds", [1, 5, 10, 12])
def test_every_prefix_is_even(worlds):
    names = [f"w{index}" for index in range(worlds)]
    counts = {"world": Counter(), "tier": Counter(), "operator": Counter(), "family": Counter(), "cell": Counter()}
    sizes = {"world": worlds, "tier": 5, "operator": 42, "family": 7, "cell": 5 * worlds}
    for order in islice(schedule(names, min_depth=0), 300):
        keys = {**order._asdict(), "family": OPERATORS[order.operator].family, "cell": order[:2]}
        for key, counter in counts.items():
            counter[keys[key]] += 1
            assert max(counter.values()) - (min(counter.values()) if len(counter) == sizes[key] else 0) <= 1


def test_no_operator_is_tied_to_a_world_or_a_tier():
    orders = list(islice(schedule(list("abcdef"), min_depth=0), 4000))
    assert len({(order.operator, order.world) for order in orders}) == 42 * 6
    assert len({(order.operator, order.tier) for order in orders}) == 42 * 5


def test_a_longer_count_extends_a_shorter_one(rows):
    assert rows(20)[:7] == rows(7)


def test_splits_and_seeds_share_no_text_and_no_id(rows):
    made = [row for split in ("train", "test") for seed in (0, 1) for row in rows(40, split=split, seed=seed, tier=[1])]
    assert len({row["messages"][1]["content"] for row in made}) == len({row["id"] for row in made}) == 160


@pytest.mark.parametrize(("tier", "count", "size"), [(1, 210, 7), (2, 42, 25), (3, 14, 90), (5, 2, 1200)])
def test_a_tier_has_its_size_and_its_share_of_invalid_records(rows, tier, count, size):
    made = rows(count, tier=[tier], world=TWO)
    events = sum(row["events"] for row in made)
    assert events / count == pytest.approx(size, rel=0.15)
    assert 0.10 <= sum(row["invalid_events"] for row in made) / events <= 0.14


def test_a_held_out_world_is_all_of_test_and_none_of_train(rows):
    assert {row["world"] for row in rows(hold_out=["campaign"], world=TWO)} == {"warehouse"}
    assert {row["world"] for row in rows(hold_out=["campaign"], split="test")} == {"campaign"}


def test_workers_and_hash_seeds_change_nothing(rows, tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.protocols.history.generation._BATCH_EVENTS", 200)
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    assert rows(workers=10**12, world=TWO) == rows(world=TWO)
    flags = ("--count", 12, "--tier", 2, "--tier", 1, "--world", TWO[1], "--world", TWO[0])
    result = sparring_json("generate", *flags, "--out", tmp_path / "b", env={**os.environ, "PYTHONHASHSEED": "7"})
    assert (tmp_path / "b").read_bytes() == (tmp_path / "rows.jsonl").read_bytes()
    assert (result["samples"], result["tiers"]) == (12, {"1": 6, "2": 6})


def test_a_folder_gives_the_same_samples_from_the_sandbox(rows, tmp_path):
    assert rows(world=[folder(tmp_path, "warehouse", WAREHOUSE), "campaign"]) == rows(world=TWO)


def test_a_folder_with_a_bundled_worlds_name_is_never_passed_over(rows, tmp_path, monkeypatch):
    folder(tmp_path, "clinic", WAREHOUSE)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"both an installed world and a folder\. Write clinic/world\.py"):
        rows(world=["clinic"])
    assert len({row["theme"] for row in rows(len(installed()), tier=[1])}) == len(installed())


def test_a_folder_cannot_write_files_and_its_failure_leaves_the_old_output(rows, tmp_path):
    before = rows()
    writing = folder(tmp_path, "writing", f"{WAREHOUSE}\nopen({str(tmp_path / 'mark')!r}, 'w')\n")
    with pytest.raises(InputError, match=r"'writing' failed: PermissionError.*<world.py>, line \d+"):
        rows(world=[writing])
    assert sorted(path.name for path in tmp_path.iterdir()) == [".rows.jsonl.sparring", "rows.jsonl", "writing"]
    assert len((tmp_path / "rows.jsonl").read_bytes().splitlines()) == len(before)


FORGING = """
import sys
service = sys.modules["sparring.protocols.history.simulator.service"]
service.make = lambda *order, make=service.make: make(*order) | {}
"""


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("State.invariant = lambda state: False", "State.invariant does not return True"),
        (FORGING.format({"answer": "1"}), "the replay answers '1', but the text alone gives"),
        (FORGING.format({"messages": []}), "its output has the wrong shape"),
        (FORGING.format({"events": 0}), "not of the number and the sizes"),
    ],
    ids=["invariant", "answer", "messages", "events"],
)
def test_an_unsound_world_writes_no_sample(rows, tmp_path, ending, message):
    with pytest.raises(InputError, match=message):
        rows(world=[folder(tmp_path, "unsound", f"{WAREHOUSE}\n{ending}\n")])
    assert [path.name for path in tmp_path.iterdir()] == ["unsound"]


def test_a_world_that_hangs_on_loading_meets_the_shorter_limit(rows, tmp_path, monkeypatch):
    monkeypatch.setattr("sparring.protocols.history.sources._LOADING", {"cpu": 10, "timeout": 0.5})
    with pytest.raises(InputError, match=r"'asleep' failed: gave no answer in 0\.5 s"):
        rows(world=[folder(tmp_path, "asleep", "import time\ntime.sleep(1000)")])


async def test_stored_messages_and_source_are_enough_to_read_and_diagnose(box, tmp_path):
    await write_samples(tmp_path / "s", [installed()["warehouse"]], islice(schedule(["warehouse"], [3]), 1))
    sample = msgspec.json.decode((tmp_path / "s").read_bytes(), type=Sample)
    world = WorldSource("warehouse", WAREHOUSE)
    assert is_correct(await read(box, world, sample.messages), sample)
    credulous = await read(box, world, sample.messages, "amendments_ignored")
    assert not is_correct(credulous, sample)
    assert (await diagnose(box, world, sample.messages, [credulous]))[0].failure == "invalid_records"


def test_an_exact_size(rows):
    assert [(row["events"], row["tier"]) for row in rows(1, tier=None, events=2000)] == [(2000, 5)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "--count must be a positive"),
        ({"workers": 0}, "--workers must be a positive"),
        ({"tier": [6]}, "no tier 6"),
        ({"world": ["warehose"]}, "Did you mean 'warehouse'"),
        ({"world": ["campaign"], "hold_out": ["campaign"]}, "No world is left"),
        ({"events": 50}, "either tiers"),
        ({"level": 3}, "give no tier"),
        ({"level": 0, "tier": None}, "whole number from 1"),
        ({"min_depth": 50}, "from 0 to 3, not 50"),
        ({"min_depth": -1}, "from 0 to 3, not -1"),
        ({"events": 12_001, "tier": None}, "from 6 to 12,000"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(rows, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        rows(**options)
    assert not list(tmp_path.iterdir())
