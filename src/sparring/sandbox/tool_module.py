"""Loads a module of tools, describes them, and runs them on a state. `domains.toolbox` is its other half.

It runs in the sandbox, or as a program under any Python, so it imports only the standard library.
"""

import contextlib
import dataclasses
import datetime
import decimal
import dis
import enum
import inspect
import json
import marshal
import os
import sys
import traceback
import types
import typing
from collections.abc import Callable, Iterator
from typing import Any

# A state, as what sets it apart from the first one. `[path, value]` sets a value, and `[path]` deletes it.
Changes = list[list[Any]]

LONGEST_RESULT = 30_000  # characters
_MODULE = "domain_tools"
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null", dict: "object"}
_FROM_TEXT: dict[Any, Callable[[Any], object]] = {
    datetime.date: datetime.date.fromisoformat,
    datetime.datetime: datetime.datetime.fromisoformat,
    decimal.Decimal: lambda value: decimal.Decimal(str(value)),
}
_MUTATORS = {"append", "extend", "insert", "remove", "pop", "clear", "update", "setdefault"}
_loaded = types.SimpleNamespace(text=None, db=None, packed=b"", tools={}, unchanged=None)


def changes_between(before: Any, after: Any, path: tuple[Any, ...] = ()) -> Iterator[list[Any]]:
    """What turns one state into another."""
    if before is after or before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        after = {str(key): value for key, value in after.items()}
        yield from ([[*path, key]] for key in before if key not in after)
    elif isinstance(before, list) and isinstance(after, list) and len(before) <= len(after):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    else:
        yield [list(path), after]
        return
    for key in before:
        if key in after and before[key] != after[key]:
            yield from changes_between(before[key], after[key], (*path, key))
    yield from ([[*path, key], value] for key, value in after.items() if key not in before)


def changed(state: Any, changes: Changes) -> Any:
    """The state after some changes. It shares all that they leave alone with `state`, which stays as it was."""
    top, copied = [state], set()
    for path, *value in changes:
        holder, key = top, 0
        for depth, inner in enumerate(path):
            if (place := tuple(path[:depth])) not in copied:
                holder[key] = holder[key].copy()
                copied.add(place)
            holder, key = holder[key], inner
        if not value:
            del holder[key]
        elif isinstance(holder, list) and key == len(holder):
            holder.append(value[0])
        else:
            holder[key] = value[0]
    return top[0]


def load(source: str, path: str, db: str) -> str:
    """Runs the module afresh, so that nothing is left in its variables. Returns what is wrong with it, if anything."""
    if db != _loaded.text:
        _loaded.text, _loaded.db = db, json.loads(db)
        _loaded.packed = marshal.dumps(_loaded.db)
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__, _loaded.tools, _loaded.unchanged = path, {}, None
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        return "".join(f"line {line}: " for line in lines[-1:]) + f"{type(error).__name__}: {error}"
    for name, function in vars(module).items():
        if name.startswith("_") or not callable(function) or not inspect.isfunction(inspect.unwrap(function)):
            continue
        if list(inspect.signature(function).parameters)[:1] == ["db"]:
            _loaded.tools[name] = function
        elif function.__module__ == _MODULE:
            return f"the first parameter of {name} must be `db`. If it is no tool, name it _{name}"
    return "" if _loaded.tools else "it has no tool: a public function whose first parameter is `db`"


def describe() -> str:
    """Each tool's name, docstring and parameters, and whether its code looks as if it writes, as JSON."""

    def described(name: str, function: Any) -> dict[str, Any]:
        schema = getattr(function, "parameters", None) or _object_schema(function, skip=1)
        return {"name": name, "doc": inspect.getdoc(function) or "", "parameters": schema, "stores": _stores(function)}

    return json.dumps([described(name, function) for name, function in _loaded.tools.items()])


def call(request: str) -> str:
    """From `[state, name, arguments]` to `[result, failed, state]`, in JSON. A call that fails changes nothing."""
    changes, name, arguments = json.loads(request)
    # Copying a large state takes most of a call's time, so a copy that the last call only read is used again.
    (state, db), _loaded.unchanged = _loaded.unchanged or (None, None), None
    if state != changes:
        db = changed(marshal.loads(_loaded.packed), json.loads(request)[0])
    try:
        if (function := _loaded.tools.get(name)) is None:
            raise LookupError(f"There is no tool {name!r}.")
        result = function(db, **_converted_fields(arguments, function))
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=_plain)
        after = list(changes_between(_loaded.db, db))
        _loaded.unchanged = (changes, db) if after == changes else None
        return json.dumps([_cut(text), False, after], default=_plain, allow_nan=False)
    except BaseException as error:
        said = str(error) if str(error) and not isinstance(error, KeyError) else repr(error)
        return json.dumps([_cut(f"Error: {said}"), True, changes])


def _cut(text: str) -> str:
    rest = len(text) - LONGEST_RESULT
    text = text if rest <= 0 else f"{text[:LONGEST_RESULT]}... [cut: {rest} more characters]"
    return text.encode(errors="replace").decode()


def _plain(value: Any) -> object:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if dataclasses.is_dataclass(value):
        return vars(value)
    for method in ("model_dump", "tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    return value.value if isinstance(value, enum.Enum) else str(value)


def _hints(owner: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner)
    except Exception:  # such as a name that is imported only for type checkers
        return {}


def _is_record(hint: Any) -> bool:
    return dataclasses.is_dataclass(hint) or typing.is_typeddict(hint) or hasattr(hint, "model_fields")


def _object_schema(owner: Any, skip: int = 0) -> dict[str, Any]:
    """The schema of a function's parameters, or of a record's fields."""
    hints = _hints(owner)
    if typing.is_typeddict(owner):
        names, required, is_open = list(hints), sorted(owner.__required_keys__), False
    else:
        parameters = list(inspect.signature(owner).parameters.values())[skip:]
        named = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
        names, required = [each.name for each in named], [each.name for each in named if each.default is each.empty]
        is_open = any(each.kind == each.VAR_KEYWORD for each in parameters)
    properties = {name: _schema(hints.get(name)) for name in names}
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": is_open}


def _schema(hint: Any) -> dict[str, Any]:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": list(map(_schema, parts))}
    if origin is typing.Literal or isinstance(hint, enum.EnumMeta):
        values = list(parts) or [member.value for member in hint]
        return {**_schema(type(values[0])), "enum": values}
    if origin in (list, tuple, set, frozenset) or getattr(origin, "__name__", "") == "Sequence":
        return {"type": "array", "items": _schema(parts[0]) if parts else {}}
    if _is_record(hint):
        return _object_schema(hint)
    if origin in _FROM_TEXT:
        return {"type": "number"} if origin is decimal.Decimal else {"type": "string", "description": "ISO 8601"}
    return {"type": _JSON_TYPES[origin]} if origin in _JSON_TYPES else {}


def _converted_fields(values: dict[str, Any], owner: Any) -> dict[str, Any]:
    hints = _hints(owner)
    return {name: _converted(value, hints.get(name)) for name, value in values.items()}


def _converted(value: Any, hint: Any) -> Any:
    """An argument as the type of its hint, so that `"2"` for 2 is no wrong write."""
    origin, parts = typing.get_origin(hint) or hint, [part for part in typing.get_args(hint) if part is not type(None)]
    if origin in (typing.Union, types.UnionType):
        return _converted(value, parts[0]) if len(parts) == 1 and value is not None else value
    if _is_record(hint):
        return hint(**_converted_fields(value, hint))
    if origin in _FROM_TEXT or isinstance(hint, enum.EnumMeta):
        return _FROM_TEXT.get(origin, origin)(value)
    if origin is str and type(value) is int:
        return str(value)
    if origin in (int, float, bool, list, dict) and isinstance(value, str):
        with contextlib.suppress(ValueError):
            value = json.loads(value.lower() if origin is bool else value)
    if origin in (int, float) and type(value) in (int, float) and origin(value) == value:
        return origin(value)
    if origin in (str, int, float, bool, list, dict) and value is not None and type(value) is not origin:
        raise TypeError(f"expected {_schema(origin)['type']}, not {json.dumps(value)[:80]}")
    return [_converted(each, parts[0]) for each in value] if origin is list and parts and value else value


def _stores(function: Any, depth: int = 2) -> bool:
    """Whether its code, or that of a function which it names, changes any dict or list."""
    function = inspect.unwrap(function)
    names = function.__code__.co_names
    helpers = [each for each in map(function.__globals__.get, names) if inspect.isfunction(each) and depth]
    stores = any(each.opname in ("STORE_SUBSCR", "DELETE_SUBSCR") for each in dis.get_instructions(function))
    return stores or bool(_MUTATORS.intersection(names)) or any(_stores(each, depth - 1) for each in helpers)


def _serve() -> None:
    """Answers each line `[function, arguments, seconds]` with a line. What the tools print goes nowhere."""
    import faulthandler

    requests, answers, null = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    sys.path[0] = folder = os.path.realpath(".")
    for line in requests:
        function, arguments, seconds = json.loads(line)
        if function == "load":  # the modules beside it start afresh too
            beside = {name.removesuffix(".py") for name in os.listdir(folder)}  # noqa: PTH208
            for name in [name for name in sys.modules if name.partition(".")[0] in beside]:
                if os.path.realpath(getattr(sys.modules[name], "__file__", None) or "/").startswith(folder):
                    del sys.modules[name]
        faulthandler.dump_traceback_later(2 * seconds, exit=True)  # a tool that hangs must not outlive a killed run
        answers.write(json.dumps(globals()[function](*arguments)).encode() + b"\n")
        answers.flush()
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    _serve()
