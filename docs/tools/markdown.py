"""What the generated pages share."""

from collections.abc import Iterable, Sequence

COMMAND = "python -m docs.tools.references"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(headings), "|---" * len(headings) + "|", *map(line, rows)])


def either(choices: Sequence[str]) -> str:
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


def page(title: str, parts: Iterable[str]) -> str:
    return "\n\n".join([f"<!-- Written by `{COMMAND}`. Do not edit. -->\n# {title}", *parts]) + "\n"
