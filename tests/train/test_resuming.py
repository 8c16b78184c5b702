import contextlib
import json
import os
import shutil
import signal
import socket

import pytest

import sparring
from sparring.engine.writer import Writer
from sparring.errors import InputError, Stopped
from sparring.train.steps import Reward
from tests.support import learners

pytestmark = pytest.mark.usefixtures("no_page")


async def brevity(step, rollouts):
    """Differs within every group, so that every step moves the weights."""
    return [Reward(-rollout.tokens) for rollout in rollouts]


def run(table, out):
    return learners.train(table, out, brevity)


def changed(table, **train):
    return table | {"train": table["train"] | train}


@pytest.fixture(scope="module")
def whole(tiny, tmp_path_factory):
    """A config, and the folder of a run of it that nothing interrupted."""
    folder = tmp_path_factory.mktemp("whole")
    pack = learners.pack(folder / "pack", learners.lamps("a", turns=2), learners.lamps("b", turns=2))
    table = learners.config(tiny, environments=pack, steps=3, batch=1, save_every=1, evaluate={"count": 8})
    assert all(step["updated"] for step in run(table, folder / "run")["curve"])
    return table, folder / "run"


def assert_same(first, second):
    assert learners.weights_of(first / "adapter").equal(learners.weights_of(second / "adapter"))
    assert (first / "steps.jsonl").read_text() == (second / "steps.jsonl").read_text()
    results = [json.loads((folder / "result.json").read_text()) for folder in (first, second)]
    assert results[0]["evaluation"] == results[1]["evaluation"]


def test_a_kill_in_the_middle_of_a_save_loses_only_that_step(whole, tmp_path, caplog):
    def killed():
        import torch

        save = torch.save

        def torn(state, path):
            save(state, path)
            if "step-2" in str(path):
                os.truncate(path, 100)
                os.kill(os.getpid(), signal.SIGKILL)

        torch.save = torn
        run(table, tmp_path)

    table, expected = whole
    assert learners.forked(killed)() == -signal.SIGKILL
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == [".step-2.partial", "step-1"]
    with caplog.at_level("INFO", "sparring.train"):
        run(table, tmp_path)
    assert [line[:6] for line in caplog.messages] == ["Resumi", "Step 2", "Step 3", "Evalua"]
    assert_same(tmp_path, expected)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["step-1", "step-2", "step-3"]


def test_a_full_disk_stops_the_run_and_more_steps_extend_it(whole, tmp_path, monkeypatch):
    def full(*_):
        raise RuntimeError("file write failed")

    table, expected = whole
    run(changed(table, steps=1), tmp_path)
    with monkeypatch.context() as patch, pytest.raises(Stopped, match="Cannot write"):
        patch.setattr("torch.save", full)
        run(table, tmp_path)
    stopped = json.loads((tmp_path / "result.json").read_text())
    assert not stopped["complete"] and stopped["steps"] == 2 and sparring.verify(tmp_path).ok
    run(changed(table, save_every=5), tmp_path)
    assert_same(tmp_path, expected)


def test_a_damaged_checkpoint_is_named_and_the_one_before_resumes(whole, tmp_path):
    table, expected = whole
    folder = shutil.copytree(expected, tmp_path / "run")
    os.truncate(folder / "checkpoints" / "step-3" / "optimizer.pt", 100)
    with pytest.raises(InputError, match=r"step-3: cannot be read .* Delete it"):
        run(changed(table, steps=4), folder)
    shutil.rmtree(folder / "checkpoints" / "step-3")
    run(table, folder)
    assert_same(folder, expected)


def test_a_finished_run_loads_no_model_and_its_pack_may_move(whole, tmp_path, monkeypatch):
    table, expected = whole
    monkeypatch.delattr("sparring.train.sampling.load")
    moved = shutil.copytree(table["train"]["environments"], tmp_path / "moved")
    run(changed(table, environments=moved), shutil.copytree(expected, tmp_path / "run"))
    assert_same(tmp_path / "run", expected)


def test_changes_are_refused_by_name(whole, tmp_path):
    table, folder = whole
    other = learners.pack(tmp_path, learners.lamps("a", turns=2), learners.lamps("b", turns=3))
    warmer = {"tiny": table["models"]["tiny"] | {"temperature": 2.0}}
    for config, cause in [
        (changed(table, learning_rate=0.5), "train.learning_rate was 0.01 and is now 0.5"),
        (changed(table, evaluate={"count": 9}), "train.evaluate.count was 8 and is now 9"),
        (changed(table, environments=other), "what it trains on has changed"),
        (changed(table, steps=2), "is at step 3, and the config asks for 2"),
        (table | {"seed": 1}, "seed was 0 and is now 1"),
        (table | {"models": warmer}, "temperature was unset and is now 2.0"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(config, folder)


def test_the_learners_name_and_device_may_change(whole, tmp_path):
    table, folder = whole
    moved = {"renamed": table["models"]["tiny"] | {"options": {"device": "cpu"}}}
    run(table | {"models": moved}, shutil.copytree(folder, tmp_path / "run"))
    assert_same(tmp_path / "run", folder)


def test_a_folder_in_use_is_refused(whole, tmp_path):
    with contextlib.closing(Writer(tmp_path)), pytest.raises(InputError, match="another process is running"):
        run(whole[0], tmp_path)


def test_a_run_that_never_started_can_be_mended(whole, tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        run(whole[0] | {"models": {"tiny": {"model": f"local/{tmp_path}"}}}, tmp_path / "run")
    assert learners.resolved(whole[0], tmp_path / "run").sources.steps == 3


def test_two_processes_train_what_one_does(tiny, tmp_path):
    """On CPUs over loopback, with the variables that `accelerate launch` sets."""
    rows = [[("user", "red " * size), ("assistant", "blue " * size)] for size in (1, 2, 5)]
    lines = [json.dumps({"messages": [{"role": role, "content": text} for role, text in row]}) for row in rows]
    (tmp_path / "rows.jsonl").write_text("\n".join(lines))
    pack = learners.pack(tmp_path / "pack", learners.lamps(turns=1))
    sft = learners.config(tiny, conversations=tmp_path / "rows.jsonl", batch=3)
    grpo = learners.config(tiny, environments=pack, batch=3, evaluate={"count": 5})
    with socket.create_server(("127.0.0.1", 0)) as spare:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(spare.getsockname()[1]), "GLOO_SOCKET_IFNAME": "lo"}

    def worker(rank):
        from accelerate.state import AcceleratorState

        AcceleratorState._reset_state(reset_partial_state=True)  # an earlier test's trainer may have set it
        os.environ.update(meeting, WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", RANK=rank, LOCAL_RANK=rank)
        os.environ.update(OMP_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
        learners.train(sft, tmp_path / "two")
        run(grpo, tmp_path / "grpo")

    assert [wait() for wait in [learners.forked(lambda rank=rank: worker(rank)) for rank in "01"]] == [0, 0]
    one, two = learners.train(sft, tmp_path / "one"), json.loads((tmp_path / "two" / "result.json").read_text())
    assert [step["tokens"] for step in two["curve"]] == [11, 11]
    assert [step["loss"] for step in two["curve"]] == pytest.approx([step["loss"] for step in one["curve"]], rel=1e-4)
    weights = [learners.weights_of(tmp_path / name / "adapter") for name in ("one", "two")]
    assert weights[0].allclose(weights[1], atol=1e-3)
    played = json.loads((tmp_path / "grpo" / "result.json").read_text())
    assert (
        sum(played["outcomes"]["training"]["endings"].values()) == 48 and played["evaluation"]["seeds"]["scored"] == 5
    )


def test_an_adapter_folder_that_was_edited_is_moved_aside(whole, tmp_path):
    table, folder = whole[0], shutil.copytree(whole[1], tmp_path / "run")
    run(changed(table, steps=4), folder)
    assert not (folder / "adapter.edited").exists()
    (folder / "adapter" / "README.md").write_text("My model card.")
    run(changed(table, steps=4), folder)
    assert (folder / "adapter.edited" / "README.md").read_text() == "My model card."
    assert learners.weights_of(folder / "adapter").equal(learners.weights_of(folder / "adapter.edited"))
