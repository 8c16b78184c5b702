"""Finds the module in a reply."""

import re

from sparring.grading import extract


def module_in(reply: str, function: str) -> str | None:
    """The first of these that defines the stage's function: a `<module>` element, a block from the last, the reply.

    If none does, it is the element, or else the longest block.
    """
    reply = reply.replace("\r\n", "\n")
    tagged = extract.code(reply, "module") or ""
    blocks = [code for code, _ in extract.blocks(reply)]
    defining = filter(re.compile(rf"^def {function}\(", re.MULTILINE).search, [tagged, *reversed(blocks), reply])
    source = next(defining, tagged or max(blocks, key=len, default="")).strip()
    return f"{source}\n" if source else None
