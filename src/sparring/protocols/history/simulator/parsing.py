"""Reads messages back into statements, knowing the world's wording and nothing of how they were written."""

import functools
import re
import string
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from sparring.protocols.history.simulator import chain
from sparring.protocols.history.simulator.operators import OPERATORS
from sparring.protocols.history.simulator.phrases import DESCRIBING
from sparring.protocols.history.simulator.prose import POSITION, QUESTION
from sparring.protocols.history.simulator.question import ORDINALS, Operator, Question
from sparring.protocols.history.simulator.world import Cast, EventType, Opening, World

_LINE = re.compile(r"#(\d+) [^:]+: (.*)")
_INTEGER = r"-?\d+"

Posted = dict[tuple[int, str], list[int]]
"""The record numbers of the entries so far, by their heading and their event's noun."""


class Unreadable(Exception):
    """Some text fits none of the world's wordings, or fits two that mean different things."""


class Statement(NamedTuple):
    """What one record says. `time` is the one that it names, or else its heading's."""

    number: int
    role: str
    time: int
    type: EventType | None = None
    event: Any = None
    about: int = 0
    detail: str = ""
    value: str = ""


@dataclass
class Transcript:
    """All that the messages say."""

    cast: Cast
    opening: Opening
    horizon: int
    statements: list[Statement]
    headings: dict[int, int]  # by record number
    operator: Operator
    question: Question


def parse(world: World, messages: list[dict[str, str]]) -> Transcript:
    """Raises Unreadable unless every line has exactly one meaning."""
    grammar = _grammar(world)
    log = "\n".join(message["content"] for message in messages if message["role"] == "user")
    log, _, question = log.rpartition(f"\n\n{QUESTION}")
    statements, headings, time = [], {}, 0
    posted: Posted = {}
    for line in filter(None, log.split("\n")):
        if found := _LINE.fullmatch(line):
            said = grammar.statement(int(found[1]), time, found[2], posted)
            statements.append(said)
            headings[said.number] = time
            if said.type and said.role in ("report", "late"):
                posted.setdefault((time, said.type.noun.lower()), []).append(said.number)
        elif heading := grammar.heading.fullmatch(line):
            time = int(heading[1])
        else:
            raise Unreadable(f"{line!r:.200} is neither a record nor a heading")
    return Transcript(*_position(world, messages[0]["content"]), statements, headings, *grammar.question(question))


def _position(world: World, text: str) -> tuple[Cast, Opening, int]:
    _, found, rest = text.rpartition(f"\n\n{POSITION}")
    if not found:
        raise Unreadable("the first message has no opening position")
    title, *lines = rest.split("\n")
    kinds = {f"{kind.plural.lower()}:": noun for noun, kind in world.kinds.items()}
    variables = {variable.noun: variable for variable in world.variables.values()}
    cast: Cast = {}
    opening: Opening = {name: {} for name in world.variables}
    names: list[str] = []
    for line in lines:
        if line.lower() in kinds:
            names = cast[kinds[line.lower()]] = []
            continue
        name, _, values = line.removeprefix("- ").partition(": ")
        names.append(name)
        for noun, _, value in (pair.partition(" = ") for pair in values.split("; ") if pair):
            opening[variables[noun].name][name] = int(value) if variables[noun].numeric else value
    return cast, opening, int(re.findall(r"\d+", title)[-1])


def _any_of(words: Iterable[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(set(words), key=lambda word: (-len(word), word)))


class _Pattern:
    """A template run backwards. Most texts lack its longest fixed part, and never reach the regular expression."""

    def __init__(self, template: str, slots: dict[str, str]) -> None:
        self._pieces, self._slots = list(string.Formatter().parse(template)), slots
        self.clue = max((fixed for fixed, *_ in self._pieces), key=len).lower()

    @functools.cached_property
    def regex(self) -> re.Pattern[str]:
        source, seen = "", set()
        for fixed, name, _, _ in self._pieces:
            source += re.escape(fixed)
            if name:
                source += f"(?P={name})" if name in seen else f"(?P<{name}>{self._slots[name]})"
                seen.add(name)
        return re.compile(source, re.IGNORECASE)


def _matches(patterns: list[tuple[_Pattern, Any]], text: str) -> Iterator[tuple[Any, dict[str, str]]]:
    lowered = text.lower()
    for pattern, meaning in patterns:
        if pattern.clue in lowered and (found := pattern.regex.fullmatch(text)):
            yield meaning, found.groupdict()


def spelling(word: str, known: list[str]) -> Any:
    """A field's value as the world spells it: one of its words, or else a number."""
    return next(option for option in known if option.lower() == word.lower()) if known else int(word)


def _described(words: dict[str, str], posted: Posted) -> int:
    """The number of the entry that a record names by its place."""
    entries = posted.get((int(words["heading"].split()[-1]), words["noun"].lower()), [])
    if (place := ORDINALS.index(words["nth"].lower())) >= len(entries):
        raise Unreadable(f"there is no {words['nth']} {words['noun']} entry under {words['heading']}")
    return entries[place]


class _Grammar:
    def __init__(self, world: World) -> None:
        self.world = world
        self.heading = re.compile(rf"{re.escape(world.period)} (\d+)", re.IGNORECASE)
        fields = [field for event in world.events for field in event.fields]
        when, detail = rf"{re.escape(world.period)} \d+", _any_of(field.noun for field in fields)
        value = "|".join([_INTEGER, _any_of(word for field in fields for word in field.words)])
        nouns = _any_of(event.noun for event in world.events)
        slots = {"event": ".+", "plan": ".+", "when": when, "on": world.on, "ref": r"#\d+", "noun": nouns}
        slots |= {"who": _any_of(world.speakers), "field": detail, "new": value, "old": value}
        chatter = {"number": _INTEGER, "ref": r"#\d+"} | {noun: _any_of(k.names) for noun, k in world.kinds.items()}
        self.frames = [
            (_Pattern(template, chatter if role == "chatter" else slots), role)
            for role, templates in world.phrases.items()
            for template in dict.fromkeys(templates)
        ]
        slots |= {"nth": _any_of(ORDINALS), "heading": when}
        self.frames += [(_Pattern(text, slots), role) for role, texts in DESCRIBING.items() for text in texts]
        self.clauses: dict[str, list[tuple[_Pattern, Any]]] = {"event": [], "plan": []}
        for event in world.events:
            own = {field.name: _any_of(field.words) or _INTEGER for field in event.fields}
            self.clauses["event"] += [(_Pattern(template, own), event) for template in event.say]
            self.clauses["plan"] += [(_Pattern(template, own), event) for template in event.plan]
        names = _any_of(name for kind in world.kinds.values() for name in kind.names)
        asked = dict.fromkeys(("a", "b", "who", "other"), names) | dict.fromkeys(("time", "since", "until"), when)
        asked |= {"measure": _any_of(measure.noun for measure in world.measures), "profile": ".+"}
        asked |= {"kind": _any_of(world.kinds), "kinds": _any_of(kind.plural for kind in world.kinds.values())}
        asked |= {"event": nouns, "events": _any_of(event.plural for event in world.events)}
        asked |= {"field": detail, "role": detail, "record": r"#\d+", "figure": _INTEGER, "nth": _any_of(ORDINALS)}
        asked |= {"period": re.escape(world.period), "on": world.on}
        operators = (OPERATORS | world.operators).values()
        self.questions = [(_Pattern(text, asked), op) for op in operators for text in op.templates()]

    def statement(self, number: int, time: int, text: str, posted: Posted) -> Statement:
        meanings: list[Statement] = []
        for role, words in _matches(self.frames, text):
            for meaning in self._meanings(Statement(number, role, time), words, posted):
                if meaning not in meanings:
                    meanings.append(meaning)
        if len(meanings) != 1:
            readings = " and as ".join(f"{meaning.role} {meaning.event or ''}".strip() for meaning in meanings)
            cause = f"can be read as {readings}" if meanings else "fits no phrasing; is each value of its field's type?"
            raise Unreadable(f"the record {text!r:.300} {cause}")
        return meanings[0]

    def _meanings(self, bare: Statement, words: dict[str, str], posted: Posted) -> Iterator[Statement]:
        number, role, time = bare[:3]
        if role == "chatter":
            yield bare
            return
        time = int(words["when"].split()[-1]) if "when" in words else time
        about = _described(words, posted) if "nth" in words else int(words.get("ref", "#0")[1:])
        clause = "plan" if role == "draft" else "event"
        if clause not in words:
            yield Statement(number, role, time, None, None, about, words.get("field", "").lower(), words.get("new", ""))
            return
        for event, values in _matches(self.clauses[clause], words[clause]):
            details = {field.name: spelling(values[field.name], field.words) for field in event.fields}
            yield Statement(number, role, time, event, event.build(**details), about)

    def question(self, text: str) -> tuple[Operator, Question]:
        if text.startswith(chain.OPENINGS):
            return chain.CHAIN, chain.read_chain(self.world, text)
        found = list(_matches(self.questions, text))
        if len(found) != 1:
            raise Unreadable(f"the question {text!r:.300} fits {len(found)} operators")
        operator, words = found[0]
        variables = {variable.noun: variable for variable in self.world.variables.values()}
        details: dict[str, Any] = {key: words[key] for key in ("a", "b", "who", "other") if key in words}
        for key in words.keys() & {"time", "since", "until", "record", "figure"}:
            details[key] = int(words[key].split()[-1].removeprefix("#"))
        if "measure" in words:
            details["measure"] = variables[words["measure"]]
        if "profile" in words:
            details["profile"] = [variables[noun] for noun in words["profile"].split(", ")]
        if "nth" in words:
            details["nth"] = ORDINALS.index(words["nth"]) + 1
        for event in self.world.events:
            if event.noun == words.get("event") or event.plural == words.get("events"):
                details["event"] = event
                details |= {key: f for key in ("field", "role") for f in event.fields if f.noun == words.get(key)}
        return operator, Question(**details)


_grammar = functools.lru_cache(maxsize=64)(_Grammar)
