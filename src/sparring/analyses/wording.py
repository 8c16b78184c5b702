"""Names in messages."""

from collections.abc import Sequence

from sparring.text import shorten


def listing(names: Sequence[str], most: int = 5) -> str:
    """The first few, in quotes, and how many more there are."""
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return ", ".join(f"'{shorten(name, 60)}'" for name in names[:most]) + more
