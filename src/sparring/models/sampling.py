"""Sampling settings that a service accepts and then ignores."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from sparring.models.spec import ModelSpec

_GEMINI = re.compile(r"gemini-(\d{1,2})(?:[.-](\d))?(?!\d)(-flash-lite)?")
_SAMPLING = ("temperature", "topp", "topk")


def ignored_settings(spec: ModelSpec, model: str) -> str:
    """Those of the spec that have no effect on this model, as a phrase. Gemini dropped them with 3.5 Flash-Lite."""
    name = _GEMINI.search(model.lower())
    if not name or (int(name[1]), int(name[2] or 0)) < ((3, 5) if name[3] else (3, 6)):
        return ""
    return " and ".join(_sampling_keys({"temperature": spec.temperature, "top_p": spec.top_p, "options": spec.options}))


def _sampling_keys(table: Mapping[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _sampling_keys(value))
        elif value is not None and key.replace("_", "").lower() in _SAMPLING:
            yield key
