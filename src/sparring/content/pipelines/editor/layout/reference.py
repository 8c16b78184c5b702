"""Sets lines in one pass, and pages in another."""

import re
from functools import partial
from typing import Any

import search  # type: ignore[import-not-found]
import texts  # type: ignore[import-not-found]

_WRAP = "\v"  # between the passes, it ends each line but the last of a paragraph
# The open line, the open piece, whether that continues a word, whether the line is an even one, and after a return.
Setting = tuple[str, str, bool, bool, bool]


def _widened(line: str, width: int, is_even: bool) -> str:
    direction = -1 if is_even else 1
    parts = re.split("( +)", line)[::direction]
    if gaps := len(parts) // 2:
        each, extra = divmod(width - len(line), gaps)
        parts[1::2] = [gap + " " * (each + (place < extra)) for place, gap in enumerate(parts[1::2])]
    return "".join(parts[::direction]) + _WRAP


def _set_lines(width: int, state: Setting, char: str, _: None) -> tuple[str, Setting, int]:
    (line, piece, continues, is_even, after_return), written = state, ""
    is_blank, divides = char in " \t\r\n", char.isalpha() and piece[-2:-1].isalpha() and piece[-1] == "-"
    if piece and (is_blank or divides):
        gap = "" if continues or not line else "  " if line[-1] == "." and piece[0].isupper() else " "
        if len(line + gap + piece) > width:
            written, line, gap, is_even = _widened(line, width, is_even), "", "", not is_even
        line, piece, continues = line + gap + piece, "", divides
    if char in "\r\n":
        ending = "" if char == "\n" and after_return else "\n"
        return written + line + ending, ("", "", False, False, char == "\r"), 0
    piece += "" if is_blank else char
    if len(piece) > width:
        for full in filter(None, (line, piece[: width - 1] + "-")):
            written, is_even = written + _widened(full, width, is_even), not is_even
        line, piece = "", piece[width - 1 :]
    return written, (line, piece, continues, is_even, False), 0


def _lines_following(char: str, after: int) -> int:
    """In this paragraph, up to three."""
    return 0 if char == "\n" else min(3, after + (char == _WRAP))


def _set_pages(height: int, state: tuple[int | None, str], char: str, following: int) -> tuple[str, Any, int]:
    """The state is the room on the page, and the character before if that ended a line."""
    (room, ending), written, pages = state, char.replace(_WRAP, "\n"), 0
    if char and ending:
        if char == "\n" and not room:
            return "", state, 0
        is_first = ending == "\n"
        is_stranded = room == 1 and (following == 1 or (is_first and following > 0))
        if not room or is_stranded or (is_first and following == room == 2):
            written, room, pages = "\f" * (room is not None) + written, height, 1
        room -= 1
    return written, (room, char if char in ("\n", _WRAP) else ""), pages


def typeset(script: list[Any], width: int, height: int, windows: list[list[int]]) -> dict[str, Any]:
    text, opening = texts.build(script)[-1], ("", "", False, False, False)
    text, _ = search.rewrite(text, partial(_set_lines, width), opening, lambda char, after: None, None)
    text, pages = search.rewrite(text, partial(_set_pages, height), (None, "\n"), _lines_following, 0)
    return {"pages": pages, "length": text.length, "windows": [texts.read(text, *each) for each in windows]}
