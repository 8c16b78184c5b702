"""Errors that reach users, each with its exit status."""

import difflib
from collections.abc import Iterable

UNDECIDED = 4  # the exit status of a gate that has too little evidence to pass or fail


class SparringError(Exception):
    """A failure whose message says all that a user needs."""

    status = 2


class InputError(SparringError):
    """Bad input: the message names the file, the place and the cause."""


class Stopped(SparringError):
    """The run cannot go on now. Running the same command again resumes it."""

    status = 3
    resumes = True


class Exhausted(Stopped):
    """Every try has failed, and the same command would only replay them. The message says what would help."""

    resumes = False

    @classmethod
    def after(cls, failure: str, setting: str) -> "Exhausted":
        return cls(
            f"{failure} The same command would only replay this. To try more, add --set {setting}, and a new "
            "revision for any model that you have mended. Or start afresh with another --out."
        )


class OverBudget(Stopped):
    """The next call might cost more than is left."""


class Interrupted(Stopped):
    """The user stopped the run."""

    status = 130


class Missing(Exception):
    """One piece of work was lost to the plumbing. It is never scored, and a rerun tries it again."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or else all of them."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.55)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Known: {', '.join(choices)}."
