"""A Python function as a model: OpenAI-style messages in, and a text or such a message out."""

import asyncio
import functools
import inspect
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.openai_style import message_dict, read_reply, tool_dict
from sparring.models.provider import Model, RunInfo
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Reply, Request, Usage
from sparring.text import fingerprint

_BY_CODE = "code-"  # starts a revision that Sparring chose


class PythonFunction(Model):
    """`python/package.module:function`, or `python/NAME` for the function that a program gave as the model NAME."""

    settings = frozenset()
    default_concurrency = 4
    takes_images = takes_tools = True
    needs_preflight = False
    free = True

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        self._function = _function_of(spec, run_info)
        parameters = inspect.signature(self._function).parameters
        self._accepts_tools = any(each.name == "tools" or each.kind == each.VAR_KEYWORD for each in parameters.values())
        self._requires_tools = "tools" in parameters and parameters["tools"].default is inspect.Parameter.empty

    async def complete(self, request: Request) -> Reply:
        messages, tools = list(map(message_dict, request.messages)), list(map(tool_dict, request.tools))
        keywords = {"tools": tools} if self._requires_tools or (tools and self._accepts_tools) else {}
        try:
            # In a thread, a plain function holds up no other call. An async one only makes its coroutine there.
            returned = await asyncio.to_thread(self._function, messages, **keywords)
            returned = await returned if inspect.isawaitable(returned) else returned
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno})"
            raise Fault("transient", f"the function raised {cause}") from None
        try:
            return _reply(returned)
        except (TypeError, ValueError, KeyError, AttributeError):
            raise Fault("rejected", f"the function must return a text or a message, not {returned!r:.200}") from None


def _reply(returned: Any) -> Reply:
    if isinstance(returned, str):
        return Reply(Message("assistant", returned), finish="stop", unseen_output=True)  # it may say nothing
    fields = returned.model_dump() if hasattr(returned, "model_dump") else returned  # as OpenAI's client returns one
    if not fields.keys() & {"content", "tool_calls"}:
        raise TypeError
    counts = fields.get("usage")
    usage = Usage(int(counts["prompt_tokens"]), int(counts["completion_tokens"])) if counts else None
    return Reply(read_reply(fields), finish="stop", usage=usage, unseen_output=True)


def _function_of(spec: ModelSpec, run_info: RunInfo) -> Callable[..., object]:
    name = spec.remote_name
    if name in run_info.functions:
        return run_info.functions[name]
    if ":" not in name:
        raise InputError("model: expected python/package.module:function, or the function itself in sparring.run.")
    if (folder := str(run_info.base.resolve())) not in sys.path:
        sys.path.append(folder)
    try:
        function: Callable[..., object] = pkgutil.resolve_name(name)
        inspect.signature(function).bind_partial([])
    except Exception as error:  # the user's module may raise anything
        raise InputError(f"model: '{name}' is no function of messages: {type(error).__name__}: {error}") from None
    return function


def with_revisions(models: Mapping[str, ModelSpec], run_info: RunInfo) -> dict[str, ModelSpec]:
    """The models, where each function's `revision` stands for its code unless the user has set one.

    A function that has been edited is then a new model, and is not credited with the old one's replies.
    """
    revised = dict(models)
    for name, spec in models.items():
        if spec.provider == "python" and (spec.revision or _BY_CODE).startswith(_BY_CODE):
            try:
                parts = list(_behaviour(_function_of(spec, run_info), set()))
            except InputError as error:
                raise InputError(f"models.{name}: {error}") from None
            revised[name] = replace(spec, revision=_BY_CODE + fingerprint(parts)[:8])
    return revised


def _behaviour(function: Any, seen: set[object]) -> Iterator[object]:
    """A function's code and default arguments, and the texts and the functions of its own module that it names.

    Other variables are left out, since a counter or a cache changes from one run to the next.
    """
    if isinstance(function, functools.partial):
        yield from map(_constant, [*function.args, *function.keywords.items()])
        function = function.func
    function = getattr(function, "__func__", function)
    function = function if inspect.isfunction(function) else getattr(function, "__wrapped__", type(function).__call__)
    if not inspect.isfunction(function) or function in seen:
        return
    seen.add(function)
    yield from map(_constant, [function.__code__, function.__defaults__, *(function.__kwdefaults__ or {}).items()])
    enclosed = list(inspect.getclosurevars(function).nonlocals.values())
    for value in [*enclosed, *map(function.__globals__.get, _names(function.__code__))]:
        if isinstance(value, str):
            yield value
        elif inspect.isfunction(value) and (value in enclosed or value.__module__ == function.__module__):
            yield from _behaviour(value, seen)


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))]


def _constant(value: object) -> object:
    """Plain data for a value that cannot change, equal in every process. Any other value gives None."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _constant(value.co_consts)]
    if isinstance(value, tuple | frozenset):
        return list(map(_constant, value if isinstance(value, tuple) else sorted(value, key=repr)))
    return repr(value) if isinstance(value, str | bytes | int | float) else None
