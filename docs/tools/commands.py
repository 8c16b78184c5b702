"""The command reference, from the same declarations as `--help`."""

import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cyclopts import App, Argument

from docs.tools.markdown import either, page, table
from sparring.cli import build_app, protocol

_INTRODUCTION = """\
`sparring COMMAND --help` says the same. [Runs](runs.md) has the exit statuses, and [Config](config.md) the keys that
`--set` can change. Progress and warnings go to standard error."""
_WORDS = {str: "text", int: "integer", float: "number", bool: "switch", Path: "path"}


def commands(group: App, prefix: str = "") -> Iterator[tuple[str, App]]:
    """Every command by its full name, such as `corpus index`."""
    for name in group:
        if name.startswith("-"):
            continue
        if group[name].default_command:
            yield prefix + name, group[name]
        else:
            yield from commands(group[name], f"{prefix}{name} ")


def arguments(command: App) -> list[Argument]:
    return [argument for argument in command.assemble_argument_collection(parse_docstring=True) if argument.show]


def spellings(argument: Argument) -> list[str]:
    """Its names, less the negative ones that the command turns off."""
    negative = argument.parameter.negative
    return [*(argument.parameter.name or ()), *(negative or ())]


def commands_page() -> str:
    found = dict(commands(build_app()))
    protocols = [name for name, each in found.items() if each.default_command.__module__ == protocol.__name__]
    anchors = {name: "protocol" if name in protocols else name.replace(" ", "-") for name in found}
    contents = [(f"[`{name}`](#{anchors[name]})", _job(found[name])) for name in dict.fromkeys([*protocols, *found])]
    parts = [_INTRODUCTION, table(["Command", "Job"], contents)]
    listed = either([f"[`{name}`]({name}.md)" for name in protocols])
    parts += _section("PROTOCOL", f"Run or resume {listed}.", found[protocols[0]])
    for name, command in found.items():
        if name not in protocols:
            parts += _section(name, _job(command), command)
    return page("Commands", parts)


def _section(name: str, job: str, command: App) -> list[str]:
    return [f"## {name}", job, f"`{_usage(name, command)}`", _flags(command)]


def _job(command: App) -> str:
    return " ".join(command.help.partition("\n\n")[0].split())


def _usage(name: str, command: App) -> str:
    words = ["sparring", name]
    for argument in arguments(command):
        word = argument.name + "..." * argument.is_var_positional()
        if not word.startswith("-"):
            words.append(word if argument.required else f"[{word}]")
        elif argument.required:
            words.append(f"{word} {word.lstrip('-').upper()}")
    return " ".join([*words, "[FLAGS]"])


def _flags(command: App) -> str:
    rows = [
        (", ".join(f"`{name}`" for name in spellings(each)), _kind(each.hint), _default(each), _meaning(each))
        for each in arguments(command)
    ]
    return table(["Argument", "Type", "Default", "Meaning"], rows)


def _meaning(argument: Argument) -> str:
    if not argument.parameter.help:
        raise ValueError(f"{argument.name} has no help text.")
    return argument.parameter.help.replace("<", "&lt;")


def _default(argument: Argument) -> str:
    if argument.required:
        return "required"
    default = argument.field_info.default
    return "" if default in (None, (), argument.field_info.empty) or default is False else f"`{default}`"


def _kind(hint: Any) -> str:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Literal:
        return either([f"`{value}`" for value in parts])
    if origin is typing.Annotated:
        return _kind(parts[0])
    if origin in (typing.Union, types.UnionType):
        return either([_kind(part) for part in parts if part is not types.NoneType])
    if origin is list or Ellipsis in parts:
        return f"{_kind(parts[0])}, repeatable"
    return " and ".join(map(_kind, parts)) if origin is tuple else _WORDS[hint]
