"""Cases with their conversations, as the JSON that the page's script reads."""

import io
import json
import math
import sqlite3
from collections.abc import Mapping

import msgspec

from sparring.engine.images import FORMATS
from sparring.engine.journal import Journal, Turn
from sparring.models.openai_style import data_url
from sparring.models.reading import mistake_in
from sparring.models.types import Image, Message, Outcome
from sparring.report.evidence import Case, Pane, Where
from sparring.text import digest, printable

_REASONING_SHARE = 0.25  # of the longest text: reasoning is folded away, and so is cut first
_WITHHELD = (
    "The details are left out of this page, so that it can be shared. "
    "`sparring view RUN` shows them, where RUN is the run folder."
)


class Said(msgspec.Struct, array_like=True):
    """A message, with its texts as places in the bundle. `flaw` names what was wrong with a reply.

    Each of its `parts` is a kind and a place: `tools`, an `image`, a `call`, or the call that it is the `result` of.
    """

    role: str
    content: int
    reasoning: int | None
    flaw: str
    parts: list[tuple[str, int]]


def embeddable(value: object) -> bytes:
    """JSON that holds no markup, so that no text can end or confuse the element around it."""
    return msgspec.json.encode(value).replace(b"<", rb"\u003c").replace(b">", rb"\u003e")


def printable_facets(facets: Where) -> dict[str, str]:
    return {printable(name): printable(value) for name, value in facets.items()}


def heading(case: Case) -> dict[str, object]:
    """What a list of cases shows and filters by."""
    return {
        "key": printable(case.key),
        "title": printable(case.title),
        "facets": printable_facets(case.facets),
        "failed": case.failed,
        **({"sides": {printable(name): side for name, side in case.sides.items()}} if case.sides else {}),
    }


class Bundle:
    """Takes cases while they fit in `room` bytes. Each text and each image is held once.

    A text loses its middle if it is over `longest`, and an image is made about as small.
    """

    def __init__(
        self, journal: Journal | None, room: float = math.inf, longest: float = math.inf, *, private: bool = False
    ) -> None:
        self._private = private
        self.cases: dict[str, msgspec.Raw] = {}
        self.texts: list[msgspec.Raw] = []
        self._journal, self._room, self._longest = journal, room, longest
        self._places: dict[bytes, int] = {}

    def add(self, case: Case) -> bool:
        """False, with the bundle as it was, if the case does not fit."""
        known = len(self.texts)
        related = [(printable(label), printable(key)) for label, key in case.related]
        body = embeddable(heading(case) | {"panes": [self._pane(pane) for pane in case.panes], "related": related})
        size = len(body) + 1 + sum(len(text) + 1 for text in self.texts[known:])
        if size > self._room:
            while len(self.texts) > known:
                self.texts.pop()
                self._places.popitem()
            return False
        self._room -= size
        self.cases[case.key] = msgspec.Raw(body)
        return True

    def _pane(self, pane: Pane) -> Mapping[str, object]:
        labels = {"title": printable(pane.title), "verdict": printable(pane.verdict)}
        if pane.call is None:
            text = f"{pane.text}\n\n{pane.private if self._private else _WITHHELD}" if pane.private else pane.text
            return labels | {"form": pane.form, "text": self._place(text)}
        return labels | {"messages": self._messages(pane.call)}

    def _messages(self, call: int) -> list[Said]:
        if self._journal is None:
            raise sqlite3.DatabaseError(f"call {call} is missing")
        turns, names = self._journal.turns(call), dict[str, str]()
        said = []
        for turn in turns:
            said += [self._said(message, "", names) for message in turn.shown]
            said.append(self._said(turn.reply, _flaw(turn), names))
        if tools := turns[-1].tools:
            definitions = json.dumps(msgspec.to_builtins(tools), indent=2, ensure_ascii=False)
            said[0].parts.append(("tools", self._place(definitions)))
        return said

    def _said(self, message: Message, flaw: str, names: dict[str, str]) -> Said:
        """`names` gathers the tool of each call, by the call's id."""
        said = Said(message.role, self._place(message.content), None, flaw, [])
        if message.reasoning:
            said.reasoning = self._place(message.reasoning, _REASONING_SHARE)
        for image in message.images:
            said.parts.append(("image", self._place(image)))
        for call in message.tool_calls:
            names[call.id] = call.name
            said.parts.append(("call", self._place(f"{call.name}({call.text})")))
        if message.tool_call_id:
            said.parts.append(("result", self._place(names.get(message.tool_call_id, ""))))
        return said

    def _place(self, held: str | Image, share: float = 1) -> int:
        key = digest(held.data if isinstance(held, Image) else held.encode(errors="surrogatepass"))
        if key not in self._places:
            self._places[key], longest = len(self.texts), share * self._longest
            shown = _shrunk(held, longest) if isinstance(held, Image) else _cut(held, longest)
            self.texts.append(msgspec.Raw(embeddable(shown)))
        return self._places[key]


def _flaw(turn: Turn) -> str:
    for call in turn.reply.tool_calls:
        if mistake := mistake_in(call, turn.tools):
            return mistake.kind
    return "" if turn.outcome == Outcome.ANSWERED else turn.outcome


def _shrunk(image: Image, longest: float) -> dict[str, object]:
    """An image as a data URL. One of more than `longest` bytes gives way to a smaller copy."""
    if len(image.data) <= longest:
        return {"url": data_url(image), "shrunk": False}
    import PIL.Image

    file, side = io.BytesIO(), int(2 * math.sqrt(longest))
    try:
        with PIL.Image.open(io.BytesIO(image.data), formats=FORMATS) as picture:
            picture.thumbnail((side, side))
            picture.convert("RGBA").save(file, "WEBP", method=0)
    except OSError:
        raise sqlite3.DatabaseError("an image is damaged") from None
    return {"url": data_url(Image("image/webp", file.getvalue(), *picture.size)), "shrunk": True}


def _cut(text: str, longest: float) -> str | tuple[str, int, str]:
    """Prompts end with their question and replies with their answer, so both ends are kept."""
    if len(text) <= longest:
        return printable(text)
    half = int(longest / 2)
    return printable(text[:half]), len(text) - 2 * half, printable(text[-half:])
