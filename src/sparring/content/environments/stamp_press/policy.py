"""Peel the presses off the target, last first. Where each stamp prints once, search for a way to lay them in a row."""

import functools
import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

MOST_STAMPS = 34

Press = tuple[int, int]  # a stamp and its first cell, both counted from 0


class Place(NamedTuple):
    """How far a row of presses has come."""

    done: int  # cells that are right
    may_tuck: bool  # the last stamp shows its last letter, so the next may begin under it
    spare: int  # letters that are still to be hidden


def peel(target: str, stamps: list[str]) -> list[str]:
    unexplained = dict(enumerate(target, 1))
    width = len(stamps[0])

    def explains(number: int, start: int) -> list[int]:
        printed = dict(enumerate(stamps[number - 1], start))
        cells = [cell for cell in printed if cell in unexplained]
        return cells if all(printed[cell] == unexplained[cell] for cell in cells) else []

    options = [(n, start) for n in range(1, len(stamps) + 1) for start in range(1, len(target) - width + 2)]
    presses = []
    while unexplained:
        number, start = max(options, key=lambda option: len(explains(*option)))
        cells = explains(number, start)
        if not cells:
            raise ValueError("These stamps cannot print the target")
        for cell in cells:
            del unexplained[cell]
        presses.append(f"press {number} {start}")
    return presses


def lay_in_a_row(target: str, stamps: list[str]) -> list[Press]:
    """Presses, in order, that use each stamp once and overlap their neighbours by at most a cell."""
    if len(stamps) > MOST_STAMPS:
        raise ValueError("This is too large to search in time")

    def fits(place: Place) -> Iterator[tuple[Press, Place]]:
        for start in (place.done, place.done - 1) if place.may_tuck else (place.done,):
            for number, stamp in enumerate(stamps):
                end = start + len(stamp)
                if end <= len(target) and target.startswith(stamp[place.done - start : -1], place.done):
                    whole = target[end - 1] == stamp[-1]
                    done = end if whole else end - 1
                    spare = place.spare - len(stamp) + done - place.done
                    if spare == 0 or (spare > 0 and done < len(target)):
                        yield (number, start), Place(done, whole, spare)

    @functools.cache
    def options(place: Place) -> list[tuple[Press, Place]]:
        """The presses after which the strip could be finished, if stamps could be used again."""
        return [(press, after) for press, after in fits(place) if after.done == len(target) or usable(after)]

    @functools.cache
    def usable(place: Place) -> int:
        """The stamps that some way of finishing uses, as bits."""
        return functools.reduce(operator.or_, (1 << number | usable(after) for (number, _), after in options(place)), 0)

    def search(place: Place, unused: int) -> list[Press] | None:
        if place.done == len(target):
            return []
        if unused & ~usable(place):
            return None
        for press, after in options(place):
            bit = 1 << press[0]
            if unused & bit and (rest := search(after, unused - bit)) is not None:
                return [*rest, press] if after.may_tuck else [press, *rest]  # a wrong last letter must be covered
        return None

    return search(Place(0, False, sum(map(len, stamps)) - len(target)), 2 ** len(stamps) - 1) or []


class Policy:
    def __init__(self) -> None:
        self.last_first: list[str] = []

    def act(self, observation: str) -> str:
        if target := re.search(r"Target: (\w+)", observation):
            stamps = re.findall(r"\d=(\w+)", observation)
            if "at most once" in observation:
                presses = lay_in_a_row(target[1], stamps)
                return "press " + ", ".join(f"{number + 1} {start + 1}" for number, start in presses)
            self.last_first = peel(target[1], stamps)
        return self.last_first.pop()
