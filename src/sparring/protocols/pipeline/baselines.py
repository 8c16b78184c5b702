"""Programs that work through a pipeline. They submit real code: the reference, with or without a planted bug."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from sparring.errors import InputError
from sparring.protocols.pipeline.records import Bug, Stage, Stages
from sparring.text import derive_seed


class Baseline(NamedTuple):
    """It plants a bug with the chance `rate`, and keeps it after feedback with the same chance."""

    rate: float
    only: str | None = None  # the one stage at which it does so, always with that stage's first bug

    @classmethod
    def named(cls, name: str, pipeline: Stages) -> "Baseline":
        if name == "reference":
            return cls(0)
        if found := re.fullmatch(r"buggy-(0(?:\.\d+)?|1(?:\.0+)?)", name):
            return cls(float(found[1]))
        if name.startswith("bug-in-") and (stage := name.removeprefix("bug-in-")) in pipeline.references:
            return cls(1, stage)
        raise InputError(
            f"A pipeline has no baseline '{name}'. It has reference, buggy-RATE, such as buggy-0.3, and bug-in-STAGE, "
            f"where STAGE is one of {', '.join(pipeline.references)}."
        )

    def replies(self, stage: Stage, *salt: object) -> Iterator[str]:
        """A reply for each attempt. A bug that the visible tests miss brings no feedback, and so stays."""
        rng = random.Random(derive_seed("baseline", stage.name, *salt))
        bugs = stage.terms.bugs
        bug = rng.choice(bugs[:1] if self.only else bugs) if bugs else None
        while self.only in (None, stage.name) and rng.random() < self.rate:
            yield f"<module>\n{planted(stage, bug)}\n</module>"
        while True:
            yield f"<module>\n{stage.reference}\n</module>"


def planted(stage: Stage, bug: Bug | None) -> str:
    """The reference with a bug in it, or a stub where the stage lists none."""
    if bug is None:
        return f"def {stage.terms.function}(*arguments):\n    return None\n"
    return stage.reference.replace(bug.old, bug.new)
