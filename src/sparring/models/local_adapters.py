"""Loads a LoRA adapter whole, or not at all. peft only warns of a part that it could not load, and carries on."""

import filecmp
import re
import warnings
from pathlib import Path
from typing import Any

import peft

_CACHED = re.compile(r"models--[^/]+?--([^/]+)/snapshots/")
# Copies of one model that differ only in how the weights are stored.
_PACKAGING = re.compile(r"^meta-|([-_](unsloth|bnb|[48]bit|awq|gptq|int[48]|fp8|bf16|fp16|hf))+$")


def with_adapter(model: Any, source: str, adapter: Path) -> Any:
    """The model with the adapter on it. `source` is the model's folder, or its name on the Hub.

    Raises:
        ValueError: The adapter was trained on another model, or does not fit this one.
    """
    trained_on = peft.PeftConfig.from_pretrained(str(adapter)).base_model_name_or_path
    if trained_on and not _is_same_model(trained_on, source):
        raise ValueError(
            f"the adapter was trained on {trained_on}, not on {source}. If these are one model under two names, "
            f"put the second as base_model_name_or_path in {adapter / 'adapter_config.json'}."
        )
    with warnings.catch_warnings(action="ignore"):  # the check below says what they would
        model = peft.PeftModel.from_pretrained(model, str(adapter), torch_device=str(model.device))
    load_whole(model, adapter)  # from_pretrained does not say which weights it loaded
    return model


def load_whole(model: Any, adapter: Path, trainable: bool = False) -> None:
    """Put a folder's weights into the model's adapter. Raises ValueError unless the two match, weight for weight."""
    with warnings.catch_warnings(action="ignore"):
        loaded = model.load_adapter(str(adapter), "default", trainable, torch_device=str(model.device))
    advice = "It is damaged, or was made for another model or other target_modules."
    if missing := sorted(loaded.missing_keys):
        raise ValueError(f"the adapter lacks {len(missing)} of its weights, such as {missing[0]}. {advice}")
    if unused := sorted(loaded.unexpected_keys):
        raise ValueError(f"{len(unused)} of the adapter's weights fit no layer, such as {unused[0]}. {advice}")


def _is_same_model(first: str, second: str) -> bool:
    """Two folders that are both here are compared by their weights. Otherwise there are only the names to go by."""
    ours, theirs = (sorted(Path(name).glob("*.safetensors")) for name in (first, second))
    if ours and theirs and Path(first).is_absolute():
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(a.samefile(b) or filecmp.cmp(a, b, shallow=False) for a, b in pairs)
    return _short_name(first) == _short_name(second)


def _short_name(name: str) -> str:
    """Without the owner or the folders above, which change when a model is mirrored or moved."""
    path = name.replace("\\", "/").lower()
    cached = _CACHED.search(path)
    return _PACKAGING.sub("", cached[1] if cached else Path(path).name)
