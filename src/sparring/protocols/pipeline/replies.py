"""Finds the module in a reply."""

import re
import textwrap

from sparring.grading import extract

_BLOCK = re.compile(r"^([ \t]*)(`{3,}|~{3,})[^\n`]*\n(.*?)(?:^\1\2[`~]*[ \t]*$|\Z)", re.DOTALL | re.MULTILINE)


def module_in(reply: str, function: str) -> str | None:
    """A `<module>` element, or else a fenced block, or else a reply that is all code.

    Of several blocks, it is the last that defines the stage's function, or failing that the longest.
    """
    if tagged := extract.code(reply, "module"):
        return tagged
    reply = reply.replace("\r\n", "\n")
    blocks = [textwrap.dedent(found[3]) if found[1] else found[3] for found in _BLOCK.finditer(reply)]
    defines = re.compile(rf"^def {function}\(", re.MULTILINE)
    source = next(filter(defines.search, reversed(blocks or [reply])), max(blocks, key=len, default="")).strip()
    return f"{source}\n" if source else None
