"""Whether a model reasons at length. That changes a run's cost tenfold, so no one range could hold both kinds."""

import ipaddress
import re
from urllib.parse import urlsplit

from sparring.models.spec import ModelSpec

_PLAIN_NAMES = re.compile(r"gpt-[34]|claude-(\w+-)?[34]|deepseek-chat|instruct")
_REASONING_NAMES = re.compile(
    r"gpt-(oss|[5-9])|\bo[134]\b|codex|claude-([a-z]+-)?[5-9]|gemini|grok|qwen3|qwq|\br1\b|glm|magistral|minimax"
    r"|reason|think"
)
_OWN_PROVIDERS = ("chat", "command", "endpoint", "local", "ollama", "python")
_ANSWER_TOKENS, _SHOWN_SHARE = 120, 1 / 12


def reasons(spec: ModelSpec) -> bool:
    """A guess, from its settings, its name and its address. A hosted model is taken to, and one's own is not."""
    name = spec.remote_name.lower()
    if spec.reasoning_effort:
        return spec.reasoning_effort not in ("none", "minimal", "0")
    if _REASONING_NAMES.search(name):
        return True
    return _is_hosted(spec) and not _PLAIN_NAMES.search(name)


def may_reason(spec: ModelSpec) -> bool:
    """Whether it is taken not to only because it is one's own."""
    return not (reasons(spec) or spec.reasoning_effort or _PLAIN_NAMES.search(spec.remote_name.lower()))


def _is_hosted(spec: ModelSpec) -> bool:
    if spec.provider not in _OWN_PROVIDERS:
        return True
    host = urlsplit(spec.base_url or "").hostname or ""
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))


def without_reasoning(tokens: float) -> float:
    """The length of a plain reply, where a reasoning model's would have so many tokens. Fitted to recorded runs."""
    return min(tokens, _ANSWER_TOKENS + _SHOWN_SHARE * tokens)
