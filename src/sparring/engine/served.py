"""The names of the models that really answered, and whether two names stand for one model."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from sparring.engine.config import Config
from sparring.engine.journal import PREFLIGHT, Journal
from sparring.models.spec import ModelSpec

_FILE = re.compile(r"([/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]).*|.*\.(gguf|safetensors|bin)", re.DOTALL)
# As in -2026-03-05, @20260305, -09-2025, -05-06, -0601 and -002.
_SNAPSHOT = re.compile(r"[-@_](20\d\d-?\d\d-?\d\d|\d\d-20\d\d|[01]\d-[0-3]\d|\d{4}|0\d\d)$")
# Ollama's default tag, the providers' moving aliases, and OpenRouter's ways to choose a host.
_SAME_WEIGHTS = re.compile(r"[-:]latest$|:(free|nitro|floor|exacto)$")


class _Name(NamedTuple):
    maker: str
    words: list[str]
    numbers: list[str]
    snapshot: str


def served_names(journal: Journal) -> dict[str, set[str]]:
    """By player, what the replies on which scores may rest gave as their model. A reply that gave none counts as ''."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    query = "SELECT model, served FROM kinds WHERE outcome != 'error' AND stage != ?"
    for model, served in journal.db.execute(query, (PREFLIGHT,)):
        names[model].add(served)
    return dict(names)


def model_in(served: str, spec: ModelSpec) -> str:
    """A served name without OpenRouter's host or an agent's client. It is empty where it names no model."""
    if spec.provider == "agent":
        return served.rpartition(" (")[0]
    return served.partition(" via ")[0] if spec.provider == "openrouter" else served


def is_file(name: str) -> bool:
    """A local server that was given no name for its model answers with the path of the weights."""
    return bool(_FILE.fullmatch(name))


def are_one_model(first: str, second: str) -> bool:
    """Whether two names differ only in spelling, or in a maker or a dated snapshot that just one of them states."""
    if is_file(first) or is_file(second):
        return first == second
    a, b = _parsed(first), _parsed(second)
    conflict = any(x and y and x != y for x, y in ((a.maker, b.maker), (a.snapshot, b.snapshot)))
    return (a.words, a.numbers) == (b.words, b.numbers) and not conflict


def identity(spec: ModelSpec) -> str:
    """Equal for one model through any provider or address, in any dated snapshot, and with any sampling or effort."""
    name = _parsed(spec.remote_name)
    # A path names weights by all of its parts, and a command is whatever it runs.
    whole = {"local": spec.remote_name, "command": spec.command}.get(spec.provider)
    return json.dumps([name.words, name.numbers, whole, spec.revision, spec.adapter])


def answering_models(served: set[str], spec: ModelSpec) -> list[str]:
    return sorted({model_in(each, spec) for each in served} - {""})


def is_as_asked(model: str, spec: ModelSpec) -> bool:
    """Whether the model that answered may be the one asked for. Sparring itself names a `local` model."""
    asked = spec.remote_name.partition("/")[2] if spec.provider == "agent" else spec.remote_name
    if spec.provider == "local" or is_file(model) or are_one_model(asked, model):
        return True
    # An agent's `sonnet` and a provider's `gemini-flash-latest` ask for whichever version is current.
    wanted, is_alias = _parsed(asked), spec.provider == "agent" or asked.endswith("-latest")
    return is_alias and not wanted.numbers and set(wanted.words) <= set(_parsed(model).words)


def served_by_others(journal: Journal, config: Config) -> dict[str, list[str]]:
    """By name, the models that answered for each player that was not always served as asked."""
    served, found = served_names(journal), {}
    for player, name in config.names.items():
        models = answering_models(served.get(player, set()), config.models[name])
        if not all(is_as_asked(model, config.models[name]) for model in models):
            found[name] = models
    return found


def _parsed(name: str) -> _Name:
    maker, _, rest = _SAME_WEIGHTS.sub("", name.strip().casefold()).rpartition("/")
    snapshot = found[1].replace("-", "") if (found := _SNAPSHOT.search(rest)) else ""
    parts = re.findall(r"[^\W\d_]+|\d+|\+", rest[: found.start()] if found else rest)
    # Makers move the version about, as in claude-sonnet-4-5 and claude-4.5-sonnet.
    words = sorted(part for part in parts if not part.isdecimal())
    return _Name(maker.lstrip("~"), words, [part for part in parts if part.isdecimal()], snapshot)
