"""Texts as trees that share their parts."""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

sys.setrecursionlimit(5000)


class Text:
    """Two `parts`, or else at most one character."""

    __slots__ = ("char", "length", "parts")

    def __init__(self, char: str = "", parts: tuple["Text", ...] = ()) -> None:
        self.char, self.parts = char, parts
        self.length: int = parts[0].length + parts[1].length if parts else len(char)


EMPTY = Text()
_letter = cache(Text)


def pair(left: Text, right: Text) -> Text:
    return Text("", (left, right)) if left.length and right.length else left if left.length else right


def join(texts: Sequence[Text]) -> Text:
    half = len(texts) // 2
    return pair(join(texts[:half]), join(texts[half:])) if half else texts[0] if texts else EMPTY


def literal(chars: str) -> Text:
    return join([_letter(char) for char in chars])


def repeat(text: Text, times: int) -> Text:
    return pair(repeat(pair(text, text), times // 2), text if times % 2 else EMPTY) if times else EMPTY


def cut(text: Text, start: int, stop: int) -> Text:
    if stop <= max(start, 0) or start >= text.length:
        return EMPTY
    if start <= 0 and stop >= text.length:
        return text
    left, right = text.parts
    return pair(cut(left, start, stop), cut(right, start - left.length, stop - left.length))


def _copy(text: Text, table: dict[str, str], direction: int) -> Text:
    @cache
    def copy(text: Text) -> Text:
        return pair(*map(copy, text.parts[::direction])) if text.parts else literal(table.get(text.char, text.char))

    return copy(text)


def build(script: list[Any]) -> list[Text]:
    """The text of each definition."""
    made: list[Text] = []
    for definition in script:
        match definition:
            case ["join", *numbers]:
                made.append(join([made[number] for number in numbers]))
            case ["repeat", number, times]:
                made.append(repeat(made[number], times))
            case ["slice", number, start, stop]:
                made.append(cut(made[number], start, stop))
            case ["reverse", number]:
                made.append(_copy(made[number], {}, -1))
            case ["translate", number, old, new]:
                made.append(_copy(made[number], dict(zip(old, new, strict=True)), 1))
            case _:
                made.append(literal(definition))
    return made


def read(text: Text, start: int, size: int) -> str:
    def spelled(text: Text) -> str:
        return text.char or "".join(map(spelled, text.parts))

    return spelled(cut(text, start, start + size))


def _positions(whole: Text) -> Callable[[int], list[int]]:
    @cache
    def move(text: Text, past_stop: int, after_return: bool) -> tuple[int, int, bool]:
        """The line breaks in a text, the columns since the last of them, and whether it ends in a return."""
        if text.parts:
            breaks, columns, after_return = move(text.parts[0], past_stop, after_return)
            more, further, after_return = move(text.parts[1], (columns + past_stop * (not breaks)) % 4, after_return)
            return breaks + more, further + columns * (not more), after_return
        char = text.char
        if not char or (char == "\n" and after_return):
            return 0, 0, False
        return (1, 0, char == "\r") if char in "\r\n" else (0, 4 - past_stop if char == "\t" else 1, False)

    return lambda offset: [1 + each for each in move(cut(whole, 0, offset), 0, False)[:2]]


def inspect(script: list[Any], queries: list[list[Any]]) -> list[Any]:
    text = build(script)[-1]
    position = _positions(text)

    def offset(line: int, column: int) -> int | None:
        low, high = 0, text.length + 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if position(middle) < [line, column] else (low, middle)
        return low if low <= text.length else None

    answers: dict[str, Callable[..., Any]] = {"length": lambda: text.length, "position": position, "offset": offset}
    return [read(text, *rest) if name == "read" else answers[name](*rest) for name, *rest in queries]
