"""Compares an answer whose parts the question names, as in `product, margin`. Any mark may stand between parts."""

import functools
import re
from collections.abc import Collection, Sequence

from sparring.grading.context import Compare, Context, stems
from sparring.grading.wording import LINKS

_LONGEST, _MOST_CUTS = 400, 40
_DASH_OR_ARROW = re.compile(r"(?<=\w) - (?=[-+\w#$£€])| ?(?:\u2014|->) ?|(?<=[^\W\d]) ?> ?(?=[^\W\d])")
_CUT = re.compile(r" ?[,;|:] ?| / | (?!\d+/\d)|(?<=[^\W\d]) ")


def same_parts(
    given: str,
    parts: Sequence[str],
    labels: Sequence[str],
    names: Collection[str],
    context: Context,
    compare: Compare,
) -> bool:
    """Whether the answer can be cut into pieces that equal the parts, in order.

    The parts decide where it is cut, so `3,450` is one number or two as they require. A piece may hold its own label,
    but not another part's, nor one of the other `names` that the question could have been answered with.
    """
    if len(given) > _LONGEST:
        return False
    for choice in filter(_is_choice, labels):  # its words are values, so it is a label only when whole
        given = re.sub(f"{re.escape(choice)} ?[:=]", "", given, flags=re.IGNORECASE).strip()
    if parts[1:]:
        given = _DASH_OR_ARROW.sub(", ", given)
    if given[:1] + given[-1:] in ("()", "[]", "{}") and not re.search(r"[()\[\]{}]", given[1:-1]):
        given = given[1:-1].strip()
    cuts = [found.span() for found in _CUT.finditer(given)]
    contexts = _contexts(parts, labels, names, context)

    @functools.cache
    def reads(start: int, index: int) -> bool:
        """Whether the text from `start` holds the parts from `index`."""
        if index == len(parts) - 1:
            return compare(given[start:], parts[index], contexts[index])
        return any(
            compare(given[start:end], parts[index], contexts[index]) and reads(after, index + 1)
            for end, after in cuts
            if end > start
        )

    return len(cuts) <= _MOST_CUTS and reads(0, 0)


def _is_choice(label: str) -> bool:
    return " or " in label


def _contexts(parts: Sequence[str], labels: Sequence[str], names: Collection[str], context: Context) -> list[Context]:
    own = [frozenset() if _is_choice(label) else frozenset(stems(label)) for label in labels]
    # `12 cases of honey` names no rival, unless a name is part of the answer.
    has_name = any(part in names for part in parts)
    rivals = stems(" ".join([*labels, *(name for name in names if has_name and name not in parts)])) - LINKS
    return [context._replace(label=label, rivals=frozenset(rivals - label)) for label in own]
