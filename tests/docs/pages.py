"""Reads the manual: its pages, their fenced blocks, and the commands in those."""

import re
import shlex
from typing import NamedTuple

from tests.support.shared import ROOT

PAGES = ["README.md", "examples/README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
# What a reader must have that a test has not. On a line of its own, a mark covers the rest of its block.
_MARK = re.compile(r"# needs (a key|keys|a server|a model|a GPU|GPUs|a cluster|a package index|an outside tool)\b")
_SHELLS = ("sh", "bash", "shell", "console")


class Block(NamedTuple):
    language: str
    text: str

    @property
    def marked(self):
        return bool(_MARK.match(self.text))


class Command(NamedTuple):
    words: list
    marked: bool

    def __str__(self):
        return " ".join(self.words)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(text):
    """A command is a command even where its fence names no shell."""
    for language, body in _FENCE.findall(text):
        is_shell = language in _SHELLS or re.search(r"^(sparring|make|pip) ", body, re.MULTILINE)
        yield Block("sh" if is_shell else language, body)


def prose(text):
    return _FENCE.sub("", text)


def commands(block):
    all_marked = False
    for line in block.text.replace("\\\n", " ").splitlines():
        marked = bool(_MARK.search(line))
        if words := shlex.split(line, comments=True):
            yield Command(words, marked or all_marked)
        else:
            all_marked |= marked


def anchors(text):
    """As GitHub makes them from headings."""
    seen = []
    for heading in re.findall(r"^#+ (.+)$", prose(text), re.MULTILINE):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{seen.count(slug)}" if slug in seen else slug
        seen.append(slug)


def links(text):
    """The targets of links and pictures within the repository."""
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(text)))
    return [target for target in found if not re.match(r"https?://", target)]
