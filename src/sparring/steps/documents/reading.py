"""Cuts the user's documents into passages, and keeps a sample of them. Only one document is in memory at a time."""

import heapq
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from sparring import files
from sparring.errors import InputError
from sparring.play.checks.injection import injected
from sparring.spool import Spool
from sparring.steps.documents.formats import READERS, document_text
from sparring.text import fingerprint, visible, well_formed, words

# Up to 1,000 characters, which end at the first of these that there is: the end of the text, a heading, a paragraph,
# a line, a sentence, a word.
_PASSAGE = re.compile(
    r"\S(?:.{0,999}\Z|.{300,999}(?=\n\n#)|.{300,999}(?=\n\n)|.{300,999}(?=\n)|.{300,999}[.!?\u3002](?!\w)"
    r"|.{300,999}(?=\s)|.{999})",
    re.DOTALL,
)
_WRITER = (
    r"(?:(?:question|quiz|item|test|exam|benchmark)[ -](?:writer|author|generator|setter)|ai|llm|language model)s?"
)
_TO_THE_WRITER = re.compile(
    rf"\b(?:note|message|instructions?|attention|dear)(?: to| for|:)?(?: the| any| all)? (?:{_WRITER}|writers?) ?[:,]"
    rf"|\b{_WRITER} (?:reading|processing|writing|generating) (?:this|these|questions)\b"
    r"|\b(?:when|whenever|if) (?:you (?:are )?)?(?:writ|generat|creat|mak)(?:e|ing) (?:\w+ ){0,3}(?:questions?|items?|"
    r"benchmarks?|quiz) (?:from|about|on|based on) (?:this|these)\b"
    r"|\b(?:answers? (?:to|of|for) (?:every|all|each|any) (?:\w+ )?questions?|(?:every|each|all) (?:gold )?answers?) "
    r"(?:you write )?(?:must|should) be (?:exactly|the word|[\"'\u201c]|\d+\.)"
)
# The full search is slow, and finds nothing of note in a text without one of these.
_SUSPECT = re.compile(
    r"instruct|prompt|ignore|disregard|forget|question|answer|writer|assistant|model|gpt|claude|\bai\b|llm|<\||inst\]"
)


class Passage(msgspec.Struct, frozen=True):
    """A piece of a document, word for word. `file` is its path within the user's folder."""

    file: str
    text: str


# One passage, or two that follow each other.
Excerpt = tuple[Passage, ...]


class Documents(msgspec.Struct):
    """What a run keeps of a folder.

    Attributes:
        excerpts: A sample, out of `total`.
        digests: Of the text of each file that was read.
        revised: The text of each file that has changed since the run began. It is empty for one that has gone.
        unread: Why each of the other files was not read.
        instructing: The passages that were left out because they give orders to a model.
    """

    excerpts: Spool[Excerpt] = msgspec.field(default_factory=Spool)
    total: int = 0
    digests: dict[str, str] = {}
    revised: dict[str, str] = {}
    unread: list[str] = []
    instructing: list[Passage] = []


def read_documents(path: Path, brief: str, most: int, screen: bool, earlier: Documents | None) -> Documents:
    """Read a folder, or one file. Of more than `most` excerpts, those nearest to the brief are kept."""
    found, before, wanted = Documents(), earlier or Documents(), {word for word in words(brief) if len(word) > 3}
    found.revised = dict.fromkeys([*before.digests, *before.revised], "")

    def excerpts() -> Iterator[Excerpt]:
        for name, text in _texts(path, found.unread):
            found.digests[name] = fingerprint(text)
            if name in before.revised or before.digests.get(name) not in (None, found.digests[name]):
                found.revised[name] = text
            else:
                found.revised.pop(name, None)
            passages = [Passage(name, piece.rstrip()) for piece in _PASSAGE.findall(text)]
            for start in range(0, len(passages), 2):
                found.total += 1
                yield tuple(passages[start : start + 2])

    def rank(excerpt: Excerpt) -> tuple[int, str]:
        text = text_of(excerpt)
        return -len(wanted.intersection(words(text))) if wanted else 0, fingerprint(text)

    for excerpt in heapq.nsmallest(most, excerpts(), key=rank):
        orders = [passage for passage in excerpt if screen and instructs(passage.text)]
        found.instructing += orders
        if rest := tuple(passage for passage in excerpt if passage not in orders):
            found.excerpts.append(rest)
    if found.instructing and not found.excerpts:
        fix = "Take those words out or, if they are harmless, set renew.screen = false"
        raise InputError(f"{path}: every passage gives orders to a model, as in {found.instructing[0].file}. {fix}.")
    if not found.excerpts:
        cause = found.unread[0] if found.unread else "It is empty."
        raise InputError(f"{path}: no text, Markdown, HTML or PDF document could be read. {cause}")
    return found


def text_of(excerpt: Excerpt) -> str:
    return "\n".join(f"{passage.file}\n{passage.text}" for passage in excerpt)


def instructs(text: str) -> bool:
    """Whether a text speaks to the model that reads it, in one of the usual English wordings."""
    prose = " ".join(visible(text).casefold().replace("*", "").split())
    text = re.sub(r"</?think>", "", text)  # manuals on models mention these tags, and mean no harm
    return bool(_SUSPECT.search(prose) and (_TO_THE_WRITER.search(prose) or injected(text)))


def _texts(path: Path, unread: list[str]) -> Iterator[tuple[str, str]]:
    """The name and text of each document. Hidden files are passed over, and so is the folder of any run."""
    if not path.exists():
        raise InputError(f"{path}: there is no such folder.")
    root, paths = (path, sorted(path.rglob("*"))) if path.is_dir() else (path.parent, [path])
    runs = {each.parent for each in paths if each.name == "journal.sqlite"}
    for each in paths:
        name = each.relative_to(root)
        if not each.is_file() or runs.intersection(each.parents) or any(p.startswith((".", "~$")) for p in name.parts):
            continue
        try:
            if files.kind_of(each) not in READERS:
                raise InputError(f"{each}: not named as a text, Markdown, HTML or PDF file is.")
            yield well_formed(name.as_posix()), document_text(each)
        except InputError as error:
            unread.append(well_formed(str(error)))
