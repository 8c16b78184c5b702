"""Makes a model's text safe to show to a judge."""

import re
from collections.abc import Collection

from sparring.grading.extract import visible

_MARKER = re.compile(r"((?:verdict|dimension)[*_` \t]*):", re.IGNORECASE)


def inert(text: str, tags: Collection[str]) -> str:
    """Text that opens or closes none of the prompt's elements, and holds no verdict for a judge to repeat."""
    opening = re.compile(rf"<(?=\s*+/?\s*+(?:{'|'.join(tags)})\b)", re.IGNORECASE)

    def defused(line: str) -> str:
        # Making look-alikes plain would turn 2² into 22, so other lines stay as they are.
        seen = visible(line)
        return _MARKER.sub(r"\1 -", opening.sub("&lt;", seen)) if _MARKER.search(seen) or opening.search(seen) else line

    return opening.sub("&lt;", "\n".join(map(defused, text.split("\n"))))
