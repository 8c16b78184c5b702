"""Programs that work through a pipeline. They submit real code: the reference, with or without a planted bug."""

import itertools
import random
import re
from collections.abc import Iterator

from sparring.engine.asking import Verbatim
from sparring.engine.config import Config
from sparring.errors import InputError
from sparring.protocols.pipeline.records import Bug, Pipeline, Stage
from sparring.text import derive_seed

_BUGGY = re.compile(r"buggy-(0(?:\.\d+)?|1(?:\.0+)?)")


def check_baselines(config: Config, pipeline: Pipeline) -> None:
    known = ["reference", *(f"bug-in-{stage}" for stage in pipeline.references)]
    for model in map(config.names.__getitem__, config.programs):
        if (name := config.models[model].remote_name) not in known and not _BUGGY.fullmatch(name):
            raise InputError(
                f"models.{model}: A pipeline has no baseline '{name}'. It has reference, buggy-RATE, such as "
                f"buggy-0.3, and bug-in-STAGE, where STAGE is one of {', '.join(pipeline.references)}."
            )


def replies(name: str | None, stage: Stage, *salt: object) -> Iterator[str | None]:
    """A baseline's reply for each attempt. `buggy-RATE` plants a bug, and keeps it after feedback, with that chance.

    `bug-in-STAGE` always plants that stage's first bug. One that the visible tests miss brings no feedback, and stays.
    """
    rng, buggy = random.Random(derive_seed("baseline", stage.name, *salt)), _BUGGY.fullmatch(name or "")
    rate = float(buggy[1] if buggy else name == f"bug-in-{stage.name}")
    bugs = stage.terms.bugs if buggy else stage.terms.bugs[:1]
    bug = rng.choice(bugs) if bugs else None
    while rng.random() < rate:
        yield Verbatim(f"<module>\n{planted(stage, bug)}\n</module>")
    yield from itertools.repeat(name and Verbatim(f"<module>\n{stage.reference}\n</module>"))


def planted(stage: Stage, bug: Bug | None) -> str:
    """The reference with a bug in it, or a stub where the stage lists none."""
    if bug is None:
        return f"def {stage.terms.function}(*arguments):\n    return None\n"
    return stage.reference.replace(bug.old, bug.new)
