"""A scored conversation, in the one shape that every protocol's training data is made from."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from sparring.engine.config import Job
from sparring.engine.journal import Journal
from sparring.engine.prompts import Prompts
from sparring.results.rollouts import Group
from sparring.runner.stored import StoredRun


class Reader(NamedTuple):
    """`plays` says whether the calls of a stage are attempts at a task, and not its writing or its judging."""

    groups: Callable[[Journal, Job[Any, Any]], Iterable[Group]]
    plays: Callable[[str], bool]


def stored_prompts(journal: Journal) -> Prompts:
    return StoredRun.of(journal).prompts()
