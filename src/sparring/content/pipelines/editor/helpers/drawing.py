"""Random scripts, patterns and windows."""

import random
from collections.abc import Callable, Sequence
from typing import Any

SHORT, LONG = 120, 10**15
PROSE = ("a", "b", "ab", "ba", "aab", "A", "Ab", "1", " ", " ", " ", "-", "-", ". ", ",", "\t", "\n", "\r", "\r\n")


def tests(draw: Callable[[random.Random, int], list[Any]], solve: Callable[..., Any], seed: int, count: int) -> Any:
    """`draw` gives arguments for a text of up to some length. Short ones come first, since timeouts end a marking."""
    rng = random.Random(seed)
    inputs = [draw(rng, SHORT if number < count / 4 else LONG) for number in range(count)]
    return [{"input": arguments, "expected": solve(*arguments)} for arguments in inputs]


class Script:
    """Definitions, with the length of each one's text."""

    def __init__(self, rng: random.Random, tokens: Sequence[str], longest: int) -> None:
        self.definitions: list[Any] = []
        self.lengths: list[int] = []
        while self.lengths[-1:] < [min(longest // 4, 10**9)]:
            self.definitions, self.lengths = [], []
            for _ in range(rng.randint(3, 5)):
                chars = "".join(rng.choices(tokens, k=rng.choice((0, 1, 1, 2, 3, 5, 8, 12))))[:60]
                self.add(chars, len(chars))
            for _ in range(rng.randint(4, 14) if longest == SHORT else rng.randint(16, 28)):
                self._grow(rng, longest)

    def add(self, definition: Any, length: int) -> int:
        self.definitions.append(definition)
        self.lengths.append(length)
        return len(self.lengths) - 1

    def join(self, *numbers: int) -> int:
        return self.add(["join", *numbers], sum(self.lengths[number] for number in numbers))

    def slice(self, number: int, start: int, stop: int) -> int:
        return self.add(["slice", number, start, stop], stop - start)

    def _grow(self, rng: random.Random, longest: int) -> None:
        last, length = len(self.lengths) - 1, self.lengths[-1]
        copies = sum(each[0] in ("reverse", "translate") for each in self.definitions if isinstance(each, list))
        kind = rng.choice(("join", "join", "weave", "repeat", "repeat", "slice", "copy"))
        if kind == "repeat":
            times = int(min(rng.choice((30, 1000, 10**9)), longest // max(1, length)) ** rng.random())
            self.add(["repeat", last, times], length * times)
        elif kind == "slice":
            self.slice(last, rng.randint(0, length // 3), length - rng.randint(0, length // 3))
        elif kind == "copy" and copies < 2:
            self.add(rng.choice((["reverse", last], ["translate", last, "ab-", "ba,"])), length)
        elif kind == "weave":  # as in a Fibonacci word, which has no period
            while len(self.lengths) < min(45, last + 12) and sum(self.lengths[-2:]) <= longest:
                self.join(len(self.lengths) - 1, len(self.lengths) - 2)
        else:
            numbers = [last, *rng.choices(range(last + 1), k=rng.randint(1, 3))]
            if sum(self.lengths[number] for number in numbers) <= longest:
                self.join(*rng.sample(numbers, len(numbers)))


def windows(rng: random.Random, length: int) -> list[list[int]]:
    return [[0, 40], [rng.randint(0, length), 80], [rng.randint(0, length), 80], [max(0, length - 30), 40]]


def pattern(rng: random.Random, depth: int) -> str:
    if not depth:
        return rng.choice(("a", "b", "a", "b", "ab", " ", "-", "\n", ".", ".", "[ab]", "[^a]", "[^ .\n]", *"^$<>"))
    first, second = pattern(rng, depth - 1), pattern(rng, rng.randrange(depth))
    low = rng.randint(0, 3)
    suffix = rng.choice(("*", "*", "+", "?", f"{{{low}}}", f"{{{low},}}", f"{{{low},{low + rng.randint(0, 3)}}}"))
    shapes = ["{0}{1}", "{1}{0}", "({0})({1})", "{0}|{1}", "({0}|{1}){2}", "({0}){2}", "{0}{2}{1}", "{1}.*{0}"]
    shapes += ["({0}|){2}{1}", "{1}~({0})", "{1}~{0}", "(.*{1}&{0}.*)", "{0}.+&~(.*({1}).*)"]
    return rng.choice(shapes).format(first, second, suffix)
