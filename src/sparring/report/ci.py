"""A gate's verdicts for a CI system: JUnit XML, and Markdown."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from sparring.errors import InputError
from sparring.report.sections import Section, is_numeric, parts
from sparring.text import printable, well_formed

_MARK = "<!-- Written by Sparring -->"
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]")


class Check(NamedTuple):
    """One test case. `fault` is JUnit's word for why it did not pass."""

    name: str
    fault: Literal["failure", "error", "skipped"] | None
    message: str
    details: Sequence[str] = ()


def junit(suite: str, checks: Sequence[Check]) -> str:
    faults = [check.fault for check in checks]
    counts = {"failures": faults.count("failure"), "errors": faults.count("error"), "skipped": faults.count("skipped")}
    totals = {"name": _plain(suite), "tests": str(len(checks)), **{name: str(n) for name, n in counts.items()}}
    root = ElementTree.Element("testsuites", totals)
    cases = ElementTree.SubElement(root, "testsuite", totals)
    for check in checks:
        case = ElementTree.SubElement(cases, "testcase", classname=totals["name"], name=_plain(check.name))
        said = ElementTree.SubElement(case, check.fault or "system-out")
        said.text = "\n".join(map(_plain, [check.message, *check.details]))
        if check.fault:
            said.set("message", _plain(check.message))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_MARK}\n{ElementTree.tostring(root, "unicode")}\n'


def markdown(title: str, sentences: Iterable[str], sections: Iterable[Section], warnings: Iterable[str]) -> str:
    blocks = [_MARK, f"## {_escaped(title)}", *map(_escaped, sentences)]
    blocks += [f"> Warning: {_escaped(warning)}" for warning in warnings]
    for section in sections:
        if section.rows:
            blocks += [f"### {_escaped(section.title)}", _table(section), _escaped(section.note)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(section: Section) -> str:
    rule = ["---:" if is_numeric(section, column) else "---" for column in range(len(section.columns))]
    rows = [[_escaped(" ".join(parts(cell))) for cell in row] for row in section.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [list(map(_escaped, section.columns)), rule, *rows])


def _plain(text: str) -> str:
    """On one line, without the characters that XML forbids."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(" ".join(well_formed(text).split())))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _plain(text))


def write(path: Path, text: str) -> None:
    """Replaces only an empty file or an earlier one of these. It needs no ledger, which a CI cache would not keep."""
    if path.is_file():
        with path.open("rb") as file:
            if (start := file.read(200)) and _MARK.encode() not in start:
                raise InputError(f"{path}: exists, and Sparring did not write it. Remove it, or name another file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
