"""The user's own prompt. It is not a template language: variables are filled in once, and all else stays."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from sparring import files
from sparring.errors import InputError, suggestion

_NAME = r"[^\W\d][\w.]*"
_FILE_NAME = re.compile(r"[^{\s\0]{1,250}|[^{\n\0]{1,240}\.\w{1,8}")  # one word, or a line with a suffix
_LATEX = re.compile(r"\\[A-Za-z]+(?:\{[^{}]*\})?$")


class Template(NamedTuple):
    """A prompt or a system message. Errors name its `origin`: the file, or else the setting."""

    text: str
    origin: str


def read_template(setting: str, value: str, base: Path, stored: str | None) -> Template:
    """The `value` itself, or the file that it names. If that has gone, the text that a run `stored` of it."""
    if not names_a_file(value):
        return Template(value, setting)
    path = base / Path(value).expanduser()
    if path.exists():
        return Template(files.read_text(path), str(path))
    if stored is None:
        inline = " As inline text, it lacks {answer}." * (not setting.endswith(".system"))
        raise InputError(f"{setting}: there is no file {path}.{inline}")
    return Template(stored, str(path))


def names_a_file(setting: str) -> bool:
    """Whether a setting names a file of text, and does not hold the text itself."""
    return bool(_FILE_NAME.fullmatch(setting))


def _variables(columns: Collection[str]) -> re.Pattern[str]:
    name = "|".join([*map(re.escape, columns), _NAME])
    return re.compile(rf"\{{\{{[ \t]*(?P<double>{name})[ \t]*\}}\}}|\{{(?P<single>{name})\}}", re.IGNORECASE)


def variables(text: str, columns: Collection[str], origin: str) -> dict[str, str]:
    r"""The column of each variable, whatever its case. LaTeX, such as `\boxed{N}`, is no unknown variable."""
    used, folded = {}, {column.casefold(): column for column in columns}
    for found in _variables(columns).finditer(text):
        name, start = found["double"] or found["single"], found.start()
        if name.casefold() in folded:
            used[name] = name if name in columns else folded[name.casefold()]
        elif not _LATEX.search(text, max(0, start - 80), start):
            line = text.count("\n", 0, start) + 1
            raise InputError(
                f"{origin}, line {line}: {found[0]} is no column of the items. {suggestion(name, set(columns))} "
                f"To send it as it stands, add a column '{name}' that holds {found[0]}."
            )
    return used


def shown_columns(prompt: Template, columns: Collection[str], labels: Collection[str]) -> dict[str, str]:
    """The column of each variable, none of which may be one of people's `labels`."""
    used = variables(prompt.text, columns, prompt.origin)
    for name, column in used.items():
        if column in labels:
            raise InputError(f"{prompt.origin}: {{{name}}} would show the judge people's label. Take it out.")
    return used


def fill(text: str, values: Mapping[str, str]) -> str:
    return _variables(values).sub(lambda found: values.get(found["double"] or found["single"], found[0]), text)
