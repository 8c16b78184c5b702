"""Loads a world's source, and says exactly where it departs from the contract."""

import dataclasses
import functools
import hashlib
import inspect
import linecache
import re
import sys
import types
from collections.abc import Collection, Iterable
from typing import Any

from sparring.protocols.history.simulator.operators import FAMILIES, OPERATORS
from sparring.protocols.history.simulator.operators.own import own_operator
from sparring.protocols.history.simulator.phrases import ROLES, placeholders
from sparring.protocols.history.simulator.question import Operator
from sparring.protocols.history.simulator.world import (
    NUMBER,
    RECORD,
    WORD,
    ContractError,
    EventType,
    Field,
    Kind,
    Variable,
    World,
)

PARTS = (
    *("Entities", "Time unit", "Event types", "State variables", "Transition constraints"),
    *("Validity rules", "Noise", "Difficulty knobs", "Question operators", "Answer program"),
)
_NAME = re.compile(r"[^\W\d_](?:[\w '&./-]*\w)?")
FILE = "<world.py>"


@functools.lru_cache(maxsize=64)
def load(source: str) -> World:
    """Run a world's file. Only trusted source may be loaded outside the sandbox."""
    module = types.ModuleType(f"sparring_world_{hashlib.sha256(source.encode()).hexdigest()[:12]}")
    sys.modules[module.__name__] = module  # dataclasses look their module up
    linecache.cache[FILE] = (len(source), None, source.split("\n"), FILE)
    exec(compile(source, FILE, "exec", dont_inherit=True, optimize=0), vars(module))

    absent = [part for part in PARTS if f"{part}:" not in (module.__doc__ or "")]
    _need(not absent, f"the file's docstring must specify, each after its heading and a colon: {', '.join(absent)}")
    kinds = {noun: _kind(noun, spec) for noun, spec in _get(module, "ENTITIES", dict).items()}
    _words([name for kind in kinds.values() for name in kind.names], "ENTITIES' names", 3)
    fields = {name: _field(name, spec, kinds) for name, spec in _get(module, "FIELDS", dict).items()}
    weights = _get(module, "EVENTS", dict)
    _need(all(isinstance(w, int | float) and w > 0 for w in weights.values()), "EVENTS must map classes to weights > 0")
    state = _get(module, "State", type)
    _need(hasattr(state, "invariant"), "State must have the method invariant")
    questions = _get(module, "QUESTIONS", dict) if hasattr(module, "QUESTIONS") else {}
    operators = [_question(function, spec, kinds) for function, spec in questions.items()]
    world = World(
        theme=_get(module, "THEME", str),
        setting=" ".join(_get(module, "SETTING", str).split()),
        rules=[" ".join(str(rule).split()) for rule in _get(module, "RULES", list)],
        speakers=_words(_get(module, "SPEAKERS", list), "SPEAKERS", 5),
        period=_words([_get(module, "TIME_UNIT", str)], "TIME_UNIT", 1)[0],
        kinds=kinds,
        variables={name: _variable(name, spec, kinds) for name, spec in _get(module, "VARIABLES", dict).items()},
        events=[_event(build, fields) for build in weights],
        weights=list(weights.values()),
        phrases=_phrases(_get(module, "PHRASES", dict), kinds),
        state=state,
        prepare=getattr(module, "prepare", None),
        operators={operator.name: operator for operator in operators},
    )
    _require_askable(world)
    return world


def _need(holds: object, otherwise: str) -> None:
    if not holds:
        raise ContractError(otherwise)


def _get(owner: Any, name: str, expected: type) -> Any:
    where = f"{owner.__name__}." if isinstance(owner, type) else ""
    _need(isinstance(getattr(owner, name, None), expected), f"{where}{name} must be defined, as a {expected.__name__}")
    return getattr(owner, name)


def _words(words: Iterable[Any], where: str, fewest: int) -> list[str]:
    seen: dict[str, str] = {}
    for word in words:
        plain = isinstance(word, str) and _NAME.fullmatch(word)
        _need(plain, f"{where}: {word!r} must start with a letter, and hold only letters, digits, spaces and '&./-")
        _need(word.lower() not in seen, f"{where}: {word!r} is used twice")
        seen[word.lower()] = word
    _need(len(seen) >= fewest, f"{where}: at least {fewest} are needed")
    return list(seen.values())


def _keys(spec: Any, where: str, needed: Collection[str], optional: Collection[str] = ()) -> None:
    fits = isinstance(spec, dict) and set(needed) <= set(spec) <= {*needed, *optional}
    _need(fits, f"{where} must be a dict with the keys {', '.join(needed)}")


def _is_range(value: Any) -> bool:
    return isinstance(value, tuple) and [type(end) for end in value] == [int, int] and value[0] <= value[1]


def _kind(noun: str, spec: Any) -> Kind:
    where = f"ENTITIES[{noun!r}]"
    _keys(spec, where, ("plural", "names", "cast"))
    _need(noun.isidentifier() and noun not in (NUMBER, RECORD, WORD, "ref"), f"{where}: choose another single word")
    _need(_is_range(spec["cast"]) and spec["cast"][0] >= 2, f"{where}: cast must be (fewest, most), from 2 up")
    return Kind(noun, spec["plural"], _words(spec["names"], f"{where}'s names", spec["cast"][1]), spec["cast"])


def _variable(name: str, spec: Any, kinds: dict[str, Kind]) -> Variable:
    where = f"VARIABLES[{name!r}]"
    _keys(spec, where, ("of", "noun", "start"), ("ask",))
    _need(spec["of"] in kinds, f"{where}: 'of' must be a key of ENTITIES")
    start = spec["start"]
    choices = start if isinstance(start, list) else [start]
    fits = _is_range(start) or {type(choice) for choice in choices} in ({int}, {str})
    _need(fits, f"{where}: start must be an int, a word, a list of either to choose from, or a range (low, high)")
    return Variable(name, **spec)


def _field(name: str, spec: Any, kinds: dict[str, Kind]) -> Field:
    where = f"FIELDS[{name!r}]"
    _need(isinstance(spec, tuple) and len(spec) == 2, f"{where} must be (what it holds, its noun)")
    holds, noun = spec
    if isinstance(holds, list):
        return Field(name, WORD, noun, _words(holds, where, 2))
    known = holds in (NUMBER, RECORD, *kinds)
    _need(known, f"{where} must hold 'number', 'record', a key of ENTITIES or a list of words, not {holds!r}")
    return Field(name, holds, noun, kinds[holds].names if holds in kinds else [])


def _templates(given: Any, where: str, fewest: int, needed: Collection[str], optional: Collection[str]) -> list[str]:
    enough = isinstance(given, list | tuple) and all(isinstance(t, str) for t in given) and len(set(given)) >= fewest
    _need(enough, f"{where} must list at least {fewest} different phrasings")
    for template in given:
        one_line = template.isprintable() and template and template == template.strip()
        _need(one_line, f"{where}: {template!r} must be one line, with no space around it")
        _need(not re.search(r"[{}]", re.sub(r"\{\w+\}", "", template)), f"{where}: {template!r} may only use {{name}}")
        used = set(placeholders(template))
        _need(used >= set(needed), f"{where}: {template!r} lacks {{{'}, {'.join(sorted(set(needed) - used))}}}")
        known = {*needed, *optional}
        _need(used <= known, f"{where}: {template!r} may only use {', '.join(sorted(known))}")
    return list(given)


def _event(build: Any, declared: dict[str, Field]) -> EventType:
    _need(isinstance(build, type) and dataclasses.is_dataclass(build), f"EVENTS: {build!r} must be a dataclass")
    title, names = build.__name__, [field.name for field in dataclasses.fields(build)]
    _need("__slots__" not in vars(build), f"{title} must not use slots")
    for name in names:
        _need(name in declared, f"{title}.{name} is not in FIELDS (constants such as SAY take no annotation)")
    for method in ("draw", "guard", "apply"):
        _need(callable(getattr(build, method, None)), f"{title} must have the method {method}")
    _need(not build.__doc__.startswith(f"{title}("), f"{title} needs a docstring: its rule, as the opening states it")
    nouns = _words(_get(build, "NOUN", tuple), f"{title}.NOUN (singular, plural)", 2)
    fields = [declared[name] for name in names]
    _words([field.noun for field in fields], f"the nouns of {title}'s fields", 1)
    references = [field.name for field in fields if field.holds == RECORD]

    def wording(name: str, fewest: int) -> list[str]:
        templates = _templates(getattr(build, name, None), f"{title}.{name}", fewest, names, ())
        for reference in references:
            templates = [template.replace(f"{{{reference}}}", f"#{{{reference}}}") for template in templates]
        return templates

    return EventType(
        build=build,
        noun=nouns[0],
        plural=nouns[1],
        rule=" ".join(build.__doc__.split()),
        fields=fields,
        figures=[field for field in fields if field.holds == NUMBER],
        roles=[field for field in fields if field.holds not in (NUMBER, RECORD, WORD)],
        references=references,
        say=wording("SAY", 4),
        plan=wording("PLAN", 2),
    )


def _question(function: Any, spec: Any, kinds: dict[str, Kind]) -> Operator:
    _need(inspect.isfunction(function) and function.__doc__, f"QUESTIONS: {function!r} is no function with a docstring")
    where, names = f"QUESTIONS[{function.__name__}]", list(inspect.signature(function).parameters)[1:]
    _need(function.__name__ not in OPERATORS, f"{where}: every world has a question of that name")
    _keys(spec, where, ("family", "form", *names))
    _need(spec["family"] in list(FAMILIES), f"{where}: the family must be one of {', '.join(FAMILIES)}")
    _words(str(spec["form"]).split(", "), f"{where}'s form", 1)
    entities = [name for name in names if spec[name] in list(kinds)]
    numbers = [name for name in names if _is_range(spec[name])]
    fits = len(entities) <= 2 and len(numbers) <= 1 and len(entities) + len(numbers) == len(names)
    _need(fits, f"{where}: after the state, it may take two keys of ENTITIES and one range (low, high), and no more")
    wording = " ".join(function.__doc__.split())
    _templates([wording], f"the docstring of {function.__name__}", 1, ("time", *names), ())
    slots = dict(zip(entities, "ab", strict=False)) | dict.fromkeys(numbers, "figure")
    return own_operator(function, wording, spec, slots)


def _phrases(own: dict[str, Any], kinds: dict[str, Kind]) -> dict[str, list[str]]:
    _need(set(own) <= set(ROLES), f"PHRASES may only have the keys {', '.join(ROLES)}")
    phrases = {}
    for name, role in ROLES.items():
        optional = [*role.optional, *(kinds if name == "chatter" else ())]
        given = _templates(own.get(name, []), f"PHRASES[{name!r}]", role.fewest, role.needed, optional)
        phrases[name] = [*given, *given, *role.stock]  # the trade's own words come up more often than ours
    return phrases


def _require_askable(world: World) -> None:
    """Every operator must find something to ask about in every world."""
    _words([variable.noun for variable in world.variables.values()], "VARIABLES' nouns", 2)
    _words([noun for event in world.events for noun in (event.noun, event.plural)], "the events' nouns", 2)
    _need(len(world.events) >= 4, "EVENTS must have at least 4 classes")
    _need(len(world.measures) >= 2, "VARIABLES must have at least 2 whole numbers that can be asked about")
    for measure in world.measures:
        _need(world.kinds[measure.of].cast[0] >= 3, f"ENTITIES[{measure.of!r}] is ranked, so its cast starts at 3")
    summable = sum(bool(event.figures and event.roles) for event in world.events)
    _need(summable >= 2, "at least 2 events must have both a 'number' field and a field that holds an entity")
