"""Scripts of the commands that a careless or curious solver might send."""

import contextlib
import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from sparring.play.environment import Environment
from sparring.play.instance import Script, Trace

_JUNK = (
    "",
    " ",
    "?",
    "help",
    "quit",
    "0",
    "-1",
    "a b c d e f",
    "{}",
    "%s",
    "[",
    "'",
    "é三🙂",
    "a\nb",
    "\0",
    "x" * 5000,
)
_NUMBERS = (
    "0",
    "1",
    "-1",
    "99",
    "-99",
    "1000000000000",
    "1.5",
    "1e999",
    "nan",
    "inf",
    "²",
    "٣",
    "--1",
    "9" * 5000,
)
_WORDS = ("", "x", "zz", "Z9", "0", "-1", "ß", "(", "a,b", "x" * 300)
_TOKEN = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]+|\S")
_LITERAL = re.compile(r"""(["'])([A-Za-z][\w -]{0,23})\1""")
_NAMED = re.compile(
    r"""(?:['`"]|^[^\S\n]*+(?:[-*]\s*+)?|[:;|,] +)([A-Za-z][\w-]{0,23})(?=['`"]| [<\[A-Z\d]| {2}|:)""", re.MULTILINE
)
_SHAPES, _PER_SHAPE, _VOCABULARY = 8, 90, 60


def mutations(command: str) -> Iterator[str]:
    """Near misses of a real command."""
    parts = command.split()
    yield from (command.upper(), command.lower(), f"{command} {parts[-1]}", f"{command} x", f"{command}.")
    yield from (command.replace(" ", ""), command.replace(" ", "  "), command.replace(" ", ","), command[:-1])
    yield from (" ".join(parts[:count]) for count in range(1, min(len(parts), 4)))
    yield from (
        " ".join(parts[1:]),
        " ".join([parts[0], *parts[:0:-1]]),
        " ".join([parts[0], *parts[-1:] * len(parts[1:])]),
    )
    tokens = list(_TOKEN.finditer(command))
    for token in tokens if len(tokens) <= 6 else [*tokens[:4], *tokens[-2:]]:
        if token[0][-1].isdecimal():
            near = (
                [str(int(token[0]) + step) for step in (-1, 1, 2, 10)] if re.fullmatch(r"-?\d{1,18}", token[0]) else []
            )
            others = [*_NUMBERS, *near, "", "x"]
        elif token[0][0].isalpha() and (token.start() or len(parts) == 1):
            others = [*_WORDS, token[0] * 2, token[0][:-1] + "z", token[0][:-1] + "Z"]
        else:
            others = ["", token[0] * 2]
        yield from (command[: token.start()] + other + command[token.end() :] for other in others)


def reshaped(command: str) -> list[str]:
    """A command with one item of a list repeated or left out, or one value of its JSON of another type."""
    found = []
    for item in list(re.finditer(r"[,;]\s*[^,;()\[\]{}]+", command))[:3]:
        found += [command[: item.start()] + item[0] * times + command[item.end() :] for times in (0, 2)]
    start = min((at for at in (command.find("{"), command.find("[")) if at >= 0), default=len(command))
    with contextlib.suppress(ValueError, RecursionError):
        found += [command[:start] + json.dumps(value) for value in islice(_retyped(json.loads(command[start:])), 80)]
    return found


def _retyped(value: object) -> Iterator[object]:
    yield from (None, 5, "x", [], {})
    if isinstance(value, dict):
        for key, item in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from ({**value, key: changed} for changed in _retyped(item))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in _retyped(value[0]))


def guessed_commands(environment: Environment, opening: str) -> list[str]:
    """Words that the opening or the source sets apart. They reach commands that the policy never uses."""
    named = list(dict.fromkeys(_NAMED.findall(opening)))
    literals = list(dict.fromkeys(found[1] for found in _LITERAL.findall(environment.source)))
    shown = [word for word in literals if word.lower() in opening.lower()]
    return list(dict.fromkeys([*shown, *named, *literals]))[:_VOCABULARY]


def malformed_scripts(environment: Environment, traces: Sequence[Trace], rng: random.Random) -> list[Script]:
    """A real play with one bad command put in, then played on, since bad input can poison later turns."""
    budget = environment.max_turns
    places: dict[str, list[tuple[Trace, int]]] = {}
    for trace in traces:
        for turn, command in enumerate(trace.commands):
            places.setdefault(_shape(command), []).append((trace, turn))

    def spliced(trace: Trace, turn: int, command: str) -> Script:
        return Script(trace.seed, [*trace.commands[:turn], command, *trace.commands[turn:]])

    def anywhere(command: str) -> Script:
        trace = rng.choice(traces)
        return spliced(trace, rng.randrange(len(trace.commands) or 1), command)

    scripts = [Script(trace.seed, [junk] * budget) for trace, junk in zip(traces, _JUNK, strict=False)]
    scripts += [anywhere(junk) for junk in _JUNK for _ in range(2)]
    tails = ["", " 1", " 1 1", " x", " -1", " 99 99", " ²"]
    shapes = sorted(places, key=lambda shape: -len(places[shape]))[:_SHAPES]
    for shape in shapes:
        trace, turn = rng.choice(places[shape])
        command = trace.commands[turn]
        tails.append(command.removeprefix(command.split()[0]))
        wrong = list(dict.fromkeys(mutations(command)))
        scripts += [
            spliced(trace, turn, each) for each in [*rng.sample(wrong, min(len(wrong), _PER_SHAPE)), *reshaped(command)]
        ]
        scripts += [Script(trace.seed, [*trace.commands[:turn], *[each] * budget]) for each in [command, *wrong[:12]]]
        for trace, turn in rng.choices(places[shape], k=15):
            scripts.append(spliced(trace, turn, rng.choice(list(mutations(trace.commands[turn])))))
            scripts.append(spliced(trace, rng.randrange(turn + 1), trace.commands[turn]))  # too early
            scripts.append(Script(trace.seed, [*trace.commands[:turn], *trace.commands[turn + 1 :]]))  # left out
    guesses = guessed_commands(environment, traces[0].opening)
    tails += [f" {token}" for token in dict.fromkeys(re.findall(r"\b[A-Z]\d*\b", traces[0].opening))][:3]
    guessed = [word + tail for word in guesses for tail in dict.fromkeys(tails)]
    scripts += [anywhere(each) for each in [*guesses, *rng.sample(guessed, min(len(guessed), 300))]]
    scripts += [Script(rng.choice(traces).seed, [word] * budget) for word in guesses]
    if guessed:
        scripts += [Script(trace.seed, rng.choices(guessed, k=budget)) for trace in traces[:20]]
    # Stall, so that the real play's last turns fall on the end of the budget.
    for trace, short in zip(traces, (0, 1, 2), strict=False):
        scripts.append(Script(trace.seed, [*["?"] * (budget - len(trace.commands) + short), *trace.commands]))
    # A slow environment gets only the start of this list.
    return [*scripts[:3], *rng.sample(scripts[3:], len(scripts) - 3)]


def _shape(command: str) -> str:
    """Commands with the same verb and the same kinds of argument are parsed by the same code."""
    verb, *arguments = command.split()
    kinds = dict.fromkeys(re.sub(r"[^\W\d]+", "a", re.sub(r"-?\d+", "0", each)) for each in arguments)
    return " ".join([re.sub(r"\d+", "0", verb), *kinds])
