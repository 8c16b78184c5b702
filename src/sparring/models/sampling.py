"""Sampling settings that a service accepts and then ignores."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from sparring.models.spec import ModelSpec, option_paths, spelling
from sparring.models.types import Reply

_GEMINI = re.compile(r"gemini-(\d{1,2})(?:[.-](\d))?(?!\d)(-flash-lite)?")
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[.-](\d))?(?!\d)")
_SAMPLING = ("temperature", "topp", "topk")
_IGNORED_BY_DEEPSEEK = ("temperature", "presencepenalty", "frequencypenalty")


def ignored_settings(spec: ModelSpec, reply: Reply | None = None) -> str:
    """Those of the spec that have no effect, as a phrase. A `reply` shows which model answers, and if it thinks."""
    if spec.temperature is None and spec.top_p is None and not spec.options:
        return ""
    settings = {"temperature": spec.temperature, "top_p": spec.top_p, "options": spec.options}
    thought = reply and (reply.message.reasoning or (reply.usage and reply.usage.reasoning))
    if spec.provider == "deepseek" and thought:
        ignored = " and ".join(_keys(settings, _IGNORED_BY_DEEPSEEK))
        return ignored and f'{ignored} without reasoning_effort = "none"'
    model = (reply.served if reply else spec.remote_name).lower()
    if gemini := _GEMINI.search(model):
        has_none = _version(gemini) >= ((3, 5) if gemini[3] else (3, 6))
    else:  # Anthropic itself refuses them, but OpenRouter drops them
        claude = _CLAUDE.search(model) if spec.provider == "openrouter" else None
        has_none = claude is not None and _version(claude) >= (4, 7)
    return " and ".join(_keys(settings, _SAMPLING)) if has_none else ""


def _version(name: re.Match[str]) -> tuple[int, int]:
    return int(name[1]), int(name[2] or 0)


def _keys(table: Mapping[str, Any], names: Collection[str]) -> list[str]:
    """The dotted paths at which a table sets one of these names, in any spelling."""
    return [path for path, value in option_paths(table) if value is not None and spelling(path).split(".")[-1] in names]
