"""Names in messages."""

from collections.abc import Sequence

from sparring.report.sentences import listed
from sparring.text import shorten


def listing(names: Sequence[str]) -> str:
    """Names from a user's file may hold commas or be very long, so they are quoted and cut."""
    return listed([f"'{shorten(name, 60)}'" for name in names])
