"""What a reader learns first: what the run found, how sure that is, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sparring.stats.intervals import Estimate

HOW_SURE, NEXT = "How sure:", "Next:"
RUN = "RUN"  # stands for the run folder in a command, so that a result is the same wherever it lies
USE_MODELS = "Run this with models in place of the built-in programs."  # since a program is never the one to choose


class Tie(NamedTuple):
    """A first place that is open. `gap` is the leader's over the second, and `near_top` says that both pass most."""

    gap: Estimate | None = None
    near_top: bool = False


@dataclass(frozen=True)
class Conclusion:
    """Sentences. `certainty` begins in lower case, and `advice` with a verb; its commands stand in backticks.

    Where there is a `tie`, the runner adds how to settle it.
    """

    found: Sequence[str]
    certainty: str
    advice: str = ""
    tie: Tie | None = None

    def sentences(self) -> list[str]:
        return [*self.found, f"{HOW_SURE} {self.certainty}", f"{NEXT} {self.advice[:1].lower()}{self.advice[1:]}"]


def as_argument(folder: Path) -> str:
    """A run folder as commands name it. `.` and `..` are spelled out, since a suffix may follow."""
    return str(folder if folder.name.strip(".") else folder.resolve())


def split(summary: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """A summary up to its next step, and the details, which are shown after the first table."""
    end = next((place for place, sentence in enumerate(summary, 1) if sentence.startswith(NEXT)), len(summary))
    return summary[:end], summary[end:]
