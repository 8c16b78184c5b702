"""An adapter or a model that would load only in part is refused. The model is tiny, and made at random."""

import importlib.util
import json
import shutil
from pathlib import Path

import pytest

import sparring
from sparring.errors import InputError
from sparring.models.spec import ModelSpec
from sparring.models.tuning import Lora, fit_adapter, load_learner
from sparring.models.types import Message
from tests.real.conftest import need
from tests.support import learners

CHAT = [Message("user", "red"), Message("assistant", r"\boxed{red}")]
WEIGHTS, CONFIG = "adapter_model.safetensors", "adapter_config.json"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    need(importlib.util.find_spec("peft"), "peft, from the train extra")
    folder = tmp_path_factory.mktemp("trained")
    learners.build(folder / "Tiny-Instruct")
    fit_adapter(ModelSpec(f"local/{folder / 'Tiny-Instruct'}"), [CHAT], folder / "adapter", lora=Lora(4, 8, 0.01))
    return folder


@pytest.fixture
def base(trained):
    return trained / "Tiny-Instruct"


@pytest.fixture
def adapter(trained, tmp_path):
    return shutil.copytree(trained / "adapter", tmp_path / "adapter")


def load(model, adapter=None):
    return load_learner(ModelSpec(f"local/{model}", adapter=adapter and str(adapter)), Path(), Lora(4, 8, 0.01), 0)


def rewrite(file, change):
    import safetensors.torch

    safetensors.torch.save_file(change(safetensors.torch.load(file.read_bytes())), file, {"format": "pt"})


def configure(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def without(part):
    return lambda weights: {name: each for name, each in weights.items() if part not in name}


def renamed(old, new, keep=False):
    return lambda weights: (weights if keep else {}) | {k.replace(old, new): v.clone() for k, v in weights.items()}


@pytest.mark.parametrize(
    ("change", "settings", "complaint"),
    [
        (without("layers.1."), {}, "lacks 14 of its weights"),
        (without("layers.0.mlp.up_proj.lora_A"), {}, "lacks 1 of its weights"),
        (renamed("q_proj", "query"), {}, "lacks 4 of its weights"),
        (renamed("layers.1.", "layers.2.", keep=True), {}, "14 of the adapter's weights fit no layer"),
        (dict, {"target_modules": ["q_proj", "v_proj"]}, "20 of the adapter's weights fit no layer"),
        (dict, {"target_modules": ".*layers.0.*proj"}, "14 of the adapter's weights fit no layer"),
        (dict, {"use_dora": True}, "cannot be loaded"),
        (dict, {"modules_to_save": ["lm_head"]}, "cannot be loaded"),
        (dict, {"r": 8}, "size mismatch"),
        (dict, {"base_model_name_or_path": "maker/Tiny"}, "trained on maker/Tiny, not on"),
    ],
)
def test_an_adapter_that_does_not_fit_is_refused(base, adapter, change, settings, complaint):
    rewrite(adapter / WEIGHTS, change)
    configure(adapter / CONFIG, **settings)
    with pytest.raises(InputError, match=complaint):
        load(base, adapter)


def test_a_run_stops_before_any_play(base, adapter, tmp_path, no_page):
    rewrite(adapter / WEIGHTS, without("layers.1."))
    models = {"tiny": {"model": f"local/{base}", "adapter": adapter, "max_tokens": 2}}
    table = {"environments": learners.pack(tmp_path / "pack", learners.lamps()), "check": False, "audit": False}
    with pytest.raises(InputError, match="lacks 14 of its weights"):
        sparring.run("duel", {"models": models, "duel": table}, out=tmp_path / "run")
    assert not (tmp_path / "run" / "result.json").exists()


@pytest.mark.parametrize(
    "name",
    [
        None,
        "maker/Tiny-Instruct",
        "mirror/tiny-instruct-bnb-4bit",
        "/gone/Tiny-Instruct/",
        "/gone/hub/models--maker--Tiny-Instruct/snapshots/0a1b",
    ],
)
def test_another_name_for_the_same_model_is_accepted(base, adapter, name):
    configure(adapter / CONFIG, base_model_name_or_path=name)
    assert not load(base, adapter).adapter_is_untrained


def test_two_folders_are_one_model_if_their_weights_are_equal(base, adapter, tmp_path):
    assert not load(shutil.copytree(base, tmp_path / "copy"), adapter).adapter_is_untrained
    other = shutil.copytree(base, tmp_path / base.name)
    rewrite(other / "model.safetensors", lambda weights: {name: -each for name, each in weights.items()})
    with pytest.raises(InputError, match="was trained on"):
        load(other, adapter)


def test_training_does_not_go_on_from_part_of_a_checkpoint(base, tmp_path):
    learner = load(base)
    learner.save_state(tmp_path)
    rewrite(tmp_path / WEIGHTS, without("layers.1."))
    with pytest.raises(ValueError, match="lacks 14 of its weights"):
        learner.restore(tmp_path)


def test_a_model_that_would_leave_out_some_of_its_weights_is_refused(base, adapter, tmp_path):
    shallow, unmerged, headed = (shutil.copytree(base, tmp_path / name) for name in ("shallow", "unmerged", "headed"))
    configure(shallow / "config.json", num_hidden_layers=1)
    rewrite(unmerged / "model.safetensors", renamed("q_proj.weight", "q_proj.lora_A.weight", keep=True))
    for folder in (shallow, unmerged):
        with pytest.raises(InputError, match="has no layer for"):
            load(folder)
    # A head for another task takes no part in writing text.
    rewrite(headed / "model.safetensors", renamed("lm_head", "value_head", keep=True))
    load(headed)


def test_an_adapter_is_not_taken_for_a_model(base, adapter):
    shutil.copytree(base, adapter, dirs_exist_ok=True, ignore=shutil.ignore_patterns("model.*", "config.json"))
    with pytest.raises(InputError, match="is an adapter"):
        load(adapter)
