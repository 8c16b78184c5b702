"""Turns Python functions and OpenAI-style dicts into tools, and runs the functions that a model calls."""

import inspect
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from sparring.errors import InputError, Missing, Stopped
from sparring.models.types import Tool, ToolCall
from sparring.text import well_formed

ToolSource = Callable[..., object] | Mapping[str, Any] | Tool

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # what every provider takes


class _Parameters(msgspec.Struct):
    """The parts of a tool's schema against which its calls are checked."""

    properties: dict[str, Any] = {}
    required: list[str] = []


def read_tools(sources: Sequence[ToolSource]) -> tuple[Tool, ...]:
    """The definitions that a model is shown. Raises InputError for one that a provider would refuse."""
    if not isinstance(sources, list | tuple):
        raise InputError(f"tools: expected a list of functions or of OpenAI-style dicts, not {sources!r:.80}.")
    tools: dict[str, Tool] = {}
    for source in sources:
        try:
            tool = (
                source if isinstance(source, Tool) else _of_function(source) if callable(source) else _of_dict(source)
            )
        except (TypeError, ValueError, NameError, msgspec.DecodeError) as error:
            raise InputError(f"tools: {source!r:.80} cannot be a tool: {error}.") from None
        if not _NAME.fullmatch(tool.name) or tool.name in tools:
            raise InputError(f"tools: each needs its own name of up to 64 letters, digits, _ or -, not {tool.name!r}.")
        tools[tool.name] = tool
    return tuple(tools.values())


def _of_dict(source: Mapping[str, Any]) -> Tool:
    """It may be wrapped in `function`, as for chat completions, or not, as for OpenAI's Responses API."""
    fields = msgspec.convert(source, dict[str, Any])
    fields = msgspec.convert(fields.get("function", fields), dict[str, Any])
    parameters = fields.get("parameters") or {"type": "object", "properties": {}}
    msgspec.convert(parameters, _Parameters)
    given = fields | {"description": fields.get("description") or "", "parameters": parameters}
    return msgspec.json.decode(json.dumps(given), type=Tool)


def _of_function(function: Callable[..., object]) -> Tool:
    parameters, hints = inspect.signature(function).parameters.values(), _hints(function)
    named = getattr(function, "func", function)  # a partial has no name of its own
    schemas, definitions = msgspec.json.schema_components(hints.values())
    schema = {
        "type": "object",
        "properties": dict(zip(hints, schemas, strict=True)),
        "required": [each.name for each in parameters if each.name in hints and each.default is each.empty],
        "additionalProperties": any(each.kind == each.VAR_KEYWORD for each in parameters),
    }
    schema |= {"$defs": definitions} if definitions else {}
    return documented(getattr(named, "__name__", ""), inspect.getdoc(named) or "", schema)


def documented(name: str, docstring: str, schema: Mapping[str, Any]) -> Tool:
    """A tool whose description, and those of its parameters, come from its docstring."""
    import docstring_parser

    doc = docstring_parser.parse(docstring)
    said = {each.arg_name: {"description": each.description} for each in doc.params if each.description}
    properties = {key: each | said.get(key, {}) for key, each in schema.get("properties", {}).items()}
    return Tool(name, (doc.description or "").strip(), {**schema, "properties": properties})


def _hints(function: Callable[..., object]) -> dict[str, Any]:
    """The type of each parameter that can be given by name. Those that a `partial` has bound are not the model's."""
    return {
        name: Any if each.annotation is each.empty else each.annotation
        for name, each in inspect.signature(function, eval_str=True).parameters.items()
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
        and name not in getattr(function, "keywords", ())
    }


async def run_tool(function: Callable[..., object], call: ToolCall) -> str:
    """What the function returns, or else its exception's message. The arguments get the types of its hints."""
    hints = _hints(function)
    try:
        given = {name: msgspec.convert(v, hints.get(name, Any), strict=False) for name, v in call.arguments.items()}
        result = function(**given)
        result = await result if inspect.isawaitable(result) else result
    except (InputError, Missing, Stopped):  # the run's own trouble, in a tool that asks a model
        raise
    except Exception as error:
        result = f"Error: {type(error).__name__}: {error}"
    return result_text(result)


def result_text(result: object) -> str:
    """A tool's result as the model reads it. What is not text becomes JSON."""
    try:
        return well_formed(
            result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=_plain)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"A tool's result must be text, or fit for JSON: {error}.") from None


def _plain(value: Any) -> object:
    """Equal values must give equal text in every process, or a resumed run would buy their replies again."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else msgspec.to_builtins(value)
