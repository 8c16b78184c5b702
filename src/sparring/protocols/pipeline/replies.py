"""Finds the module in a reply."""

import re
import textwrap

from sparring.grading import extract

_BLOCK = re.compile(
    r"""^([ \t]*+) (?:[^\n`]*(?=```(?:python3?|py)[ \t]*\n))?  # prose may come before a fence that names Python
    (`{3,}+|~{3,}+) [^\n`]*\n (.*?)
    (?:(?:^\1|(?<=[^\s`~])) \2[`~]*[ \t]*$ | \Z)  # a fence that is indented further belongs to a docstring""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def module_in(reply: str, function: str) -> str | None:
    """The first of these that defines the stage's function: a `<module>` element, a block from the last, the reply.

    If none does, it is the element, or else the longest block.
    """
    reply = reply.replace("\r\n", "\n")
    tagged = extract.code(reply, "module") or ""
    blocks = [textwrap.dedent(found[3]) if found[1] else found[3] for found in _BLOCK.finditer(reply)]
    defining = filter(re.compile(rf"^def {function}\(", re.MULTILINE).search, [tagged, *reversed(blocks), reply])
    source = next(defining, tagged or max(blocks, key=len, default="")).strip()
    return f"{source}\n" if source else None
