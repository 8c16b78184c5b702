"""Exported rows go into TRL's trainers as they are. The model is tiny and random, and the chat template real."""

import importlib.util
import math

import pytest

from sparring.export.formats import export_run
from tests.real.conftest import need, weights  # noqa: F401


@pytest.fixture
def load(weights, tmp_path):  # noqa: F811
    for package in ("trl", "datasets"):
        need(importlib.util.find_spec(package), f"{package}, from the `train` extra")
    import datasets

    return lambda path: datasets.load_dataset("json", data_files=str(path), split="train", cache_dir=tmp_path / "cache")


@pytest.fixture(scope="module")
def tokenizer(weights, duel):  # noqa: F811
    """The real one with fewer merges, since nearly all the time would go on a logit for each of its 49,152 tokens."""
    import transformers

    texts = [message["content"] for asked in duel[1] for message in asked.messages]
    return transformers.AutoTokenizer.from_pretrained(weights).train_new_from_iterator(texts, 500, show_progress=False)


@pytest.mark.real_model
@pytest.mark.parametrize(("format", "method"), [("sft", "SFT"), ("preference", "DPO"), ("rl", "KTO")])
def test_one_step_changes_the_weights(duel, tokenizer, load, tmp_path, format, method):
    import torch
    import transformers
    import trl

    written = export_run(duel[0].folder, format, tmp_path / "rows.jsonl").written
    rows = load(tmp_path / "rows.jsonl")
    assert len(rows) == written
    if format == "rl":  # this run had an outage
        rows = rows.filter(lambda row: row["reward"] is not None)

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes)
    model = transformers.LlamaForCausalLM(config)
    before = model.lm_head.weight.detach().clone()
    reference = {} if method == "SFT" else {"ref_model": transformers.LlamaForCausalLM(config)}
    options = {"report_to": [], "save_strategy": "no", "disable_tqdm": True, "use_cpu": True, "bf16": False}
    if method == "KTO":  # its default loss reads the same columns, at four times the cost
        options["loss_type"] = "apo_zero_unpaired"
    settings = getattr(trl, f"{method}Config")(tmp_path / "out", max_steps=1, per_device_train_batch_size=1, **options)
    trainer = getattr(trl, f"{method}Trainer")(
        model, args=settings, train_dataset=rows.select(range(2)), processing_class=tokenizer, **reference
    )
    loss = trainer.train().training_loss
    assert 0 < loss < math.inf and not torch.equal(before, model.lm_head.weight)


@pytest.mark.real_model
def test_a_packs_index_loads(duel, load, tmp_path):
    written = export_run(duel[0].folder, "environments", tmp_path / "pack").written
    rows = load(tmp_path / "pack" / "environments.jsonl")
    assert [(tmp_path / "pack" / row["path"] / "env.py").read_text() for row in rows] == list(rows["source"])
    assert len(rows) == written
