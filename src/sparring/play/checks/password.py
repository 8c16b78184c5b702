"""Does a win need a word, a number or a sequence that the policy knows and no observation shows?

A hint may also name a good probe, which the observations have no need to show. So each suspect is tried in play: it
is a password only if nothing like it wins in its place, and the environment's replies do not help to find it.
"""

import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sparring.play.checks.bench import Bench
from sparring.play.checks.verdict import problem
from sparring.play.instance import Script, Trace

_TOKEN = re.compile(r"[^\W\d_]+|\d+|[\u2600-\u27bf\U0001f300-\U0001faff]|[!#$%&*?@^~]{3,}")
_DIGIT_NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = {name: str(digit) for digit, name in enumerate(_DIGIT_NAMES)}
_JOINING = {"then", "and", "next", "finally", "last", "lastly", "followed", "by", "the"}
# Of the policy's wins, the share that passwords must decide, and the share in which a token is the same on all seeds.
_SOME, _NEARLY_ALL = 0.25, 0.9
_SHORT = 4  # characters, under which two texts often match by chance
_SHORTEST_SEQUENCE, _LONGEST_SEQUENCE = 3, 24
_TRIED_PLAYS, _TRIED_ROUTES, _MOST_VARIANTS, _MOST_SUSPECTS = 3, 8, 18, 100
_REFUSALS = 2  # kinds of reply that tell nothing: a guess is wrong, or it is malformed

_Suspect = tuple[str, ...]  # one token, or a sequence of commands' arguments


class _Place(NamedTuple):
    """A token in a play's commands."""

    turn: int
    start: int
    end: int
    token: str


async def check_password(bench: Bench, wins: Sequence[Trace]) -> None:
    """`wins` are the policy's."""
    affected: set[int] = set()
    for suspect, plays in itertools.islice(_suspects(wins, _tokens(bench.environment.hint)), _MOST_SUSPECTS):
        # Replies that vary with the guess may be mere flavour, so they excuse no word that is the same on all seeds.
        is_fixed_word = len(suspect) == 1 and suspect[0].isalpha() and len(plays) >= _NEARLY_ALL * len(wins)
        if await _is_password(bench, suspect, plays[:_TRIED_PLAYS], searchable=not is_fixed_word):
            affected |= {play.seed for play in plays}
        if len(affected) >= _SOME * len(wins):
            cause = (
                f"A win needs {' '.join(suspect)!r}, which the policy sends and no observation has shown by then. "
                "A player who lacks the hint could only guess it"
            )
            bench.report(problem("password", cause, plays[0].script))
            return


def _suspects(wins: Sequence[Trace], hint: Sequence[str]) -> Iterator[tuple[_Suspect, list[Trace]]]:
    """What the policy sent unshown and cannot have worked out, with the plays that have it. The commonest is first."""
    uses: defaultdict[_Suspect, list[Trace]] = defaultdict(list)
    for play in wins:
        for suspect in _unshown(play, hint):
            uses[suspect].append(play)
    stated = set.intersection(*({int(t) for t in _tokens(play.opening) if _is_number(t)} for play in wins))
    derived = _derived(sorted(stated))
    # Answers that the policy worked out. A hint may happen to name one of them.
    answers = {each[0]: len(plays) for each, plays in uses.items() if len(each) == 1 and not _holds(hint, each[0])}
    for suspect, plays in sorted(uses.items(), key=lambda use: (-len(use[1]), -len("".join(use[0])))):
        text, always = "".join(suspect), len(plays) >= _NEARLY_ALL * len(wins)
        is_an_answer = any(
            other != text and _is_number(other) == _is_number(text) and 2 * count >= len(plays)
            for other, count in answers.items()
        )
        if len(suspect) > 1:
            found = always or len(text) > _SHORT
        elif _is_number(text):
            has_digits = not Counter(text) - Counter("".join(hint))
            named = (always and has_digits) or (len(text) >= _SHORT and _holds(hint, text))
            found = named and int(text) not in derived and not (is_an_answer and len(text) < _SHORT)
        else:
            found = (always and len(text) > 2) or (_holds(hint, text) and not is_an_answer)
        if found:
            yield suspect, plays


def _tokens(text: str) -> list[str]:
    return [_DIGITS.get(token, token) for token in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())]


def _is_number(token: str) -> bool:
    return token.isdecimal() and len(token) < 100


def _holds(tokens: Sequence[str], text: str) -> bool:
    """Whether the text is among the tokens, or is spelled by neighbouring ones, forwards or backwards."""
    if text.isascii() and (len(text) < _SHORT or text.isdecimal()):  # too likely to be a part of something else
        joined = f" {' '.join(tokens)} "
        return any(re.search(f" {' ?'.join(map(re.escape, form))} ", joined) for form in (text, text[::-1]))
    return text in "".join(tokens) or text[::-1] in "".join(tokens)


def _places(commands: Sequence[str]) -> list[_Place]:
    return [
        _Place(turn, *found.span(), "".join(_tokens(found[0])))
        for turn, command in enumerate(commands)
        for found in _TOKEN.finditer(command)
    ]


def _arguments(places: Sequence[_Place]) -> list[_Place]:
    """Without the verb of each command that has more than one token."""
    turns = [list(tokens) for _, tokens in itertools.groupby(places, lambda place: place.turn)]
    return [place for tokens in turns for place in tokens[len(tokens) > 1 :]]


def _unshown(play: Trace, hint: Sequence[str]) -> Iterator[_Suspect]:
    """The play's tokens, and the sequences of its arguments that the hint spells, that it sent before seeing them."""
    places = _places(play.commands)
    arguments = _arguments(places)
    verbs = {place.token for place in places} - {place.token for place in arguments}
    spelled = [token for token in hint if token not in _JOINING and token not in verbs]
    letters = "".join(spelled)
    first: dict[_Suspect, int] = {}
    for place in places:
        if len(place.token) > 1 or not place.token.isascii():
            first.setdefault((place.token,), place.turn)
    covered = 0
    for start in range(len(arguments)):
        run: _Suspect = ()
        for place in arguments[start : start + _LONGEST_SEQUENCE]:
            text = "".join((*run, place.token))
            if not (text in letters or text[::-1] in letters or "".join((place.token, *run[::-1])) in letters):
                break
            run += (place.token,)
        if len(run) >= _SHORTEST_SEQUENCE and start + len(run) > covered:
            first.setdefault(run, arguments[start + len(run) - 1].turn)
            covered = start + len(run)
    shown = [_tokens(observation) for observation in play.observations]
    for suspect, turn in first.items():
        if not any(_holds(tokens, "".join(suspect)) for tokens in shown[: turn + 1]):
            yield suspect


def _derived(numbers: Sequence[int]) -> set[int]:
    """What simple arithmetic gives from the numbers that every opening states."""
    few = numbers[-12:]
    groups = [group for size in (2, 3, len(few)) for group in itertools.combinations(few, size)]
    found = {total for group in groups for total in (sum(group), math.prod(group))}
    for a, b in itertools.product(few, repeat=2):
        found |= {a - b, a * b, a + 1, a - 1, a // max(b, 1), math.lcm(a, b), a * (a + 1) // 2, a * (a - 1) // 2}
    return found | {base**power - less for n in few for base, power in ((2, min(n, 64)), (n, 2)) for less in (0, 1)}


async def _is_password(bench: Bench, suspect: _Suspect, plays: Sequence[Trace], searchable: bool) -> bool:
    for play in plays:
        variants = _variants(suspect)
        traces = await bench.play([_substituted(play, suspect, variant) for variant in variants], "malformed")
        replies = {_replies(trace, suspect, variant) for trace, variant in zip(traces, variants, strict=False)}
        if (searchable and len(replies) > _REFUSALS) or any(trace.won for trace in traces):
            return False
    return not await _has_a_source(bench, suspect, plays)


def _variants(suspect: _Suspect) -> list[_Suspect]:
    """The suspect with two neighbours swapped, or one part changed: its tokens, or the characters of its only one."""
    parts = suspect if len(suspect) > 1 else tuple(suspect[0])

    found = []
    for at, part in enumerate(parts):
        found.append((*parts[:at], *parts[at : at + 2][::-1], *parts[at + 2 :]))
        alike = [other for other in parts if other != part and other.isdecimal() == part.isdecimal()]
        near = str((int(part) + 1) % 10) if _is_number(part) else "b" if part == "a" else "a"
        found += [(*parts[:at], other, *parts[at + 1 :]) for other in (*alike[:1], near)]
    others = [variant for variant in dict.fromkeys(found) if variant != parts][:_MOST_VARIANTS]
    return others if len(suspect) > 1 else [("".join(variant),) for variant in others]


def _substituted(play: Trace, suspect: _Suspect, variant: _Suspect) -> Script:
    """The play with the variant wherever it has the suspect, in the same letter case."""
    places = _places(play.commands) if len(suspect) == 1 else _arguments(_places(play.commands))
    changes: dict[_Place, str] = {}
    for start in range(len(places)):
        if tuple(place.token for place in places[start : start + len(suspect)]) == suspect:
            changes |= zip(places[start:], variant, strict=False)
    commands = list(play.commands)
    for (turn, start, end, _), token in sorted(changes.items(), reverse=True):
        old = commands[turn]
        commands[turn] = old[:start] + (token.upper() if old[start:end].isupper() else token) + old[end:]
    return Script(play.seed, commands)


def _replies(trace: Trace, suspect: _Suspect, variant: _Suspect) -> tuple[str, ...]:
    """What the environment said, less any echo of the guess."""
    echo = {*suspect, *variant, *_tokens("".join(variant))}
    return tuple(token for step in trace.steps for token in _tokens(step.observation) if token not in echo)


async def _has_a_source(bench: Bench, suspect: _Suspect, plays: Sequence[Trace]) -> bool:
    """Whether other commands bring it to light while the episode goes on, or a word of the opening does as well."""
    text = "".join(suspect)
    routes = sorted(set(_routes(bench, text)), key=lambda route: (len(route), route))[:_TRIED_ROUTES]
    scripts = [Script(play.seed, route) for route in routes for play in plays]
    shown = {
        trace.seed
        for trace in await bench.play(scripts, "malformed")
        if any(_holds(_tokens(step.observation), text) and not step.over for step in trace.steps)
    }
    words = [word for word in dict.fromkeys(_tokens(plays[0].opening)) if word.isalpha() and len(suspect) == 1]
    synonyms = await bench.play([_substituted(plays[0], suspect, (word,)) for word in words], "malformed")
    return shown >= {play.seed for play in plays} or any(trace.won for trace in synonyms)


def _routes(bench: Bench, text: str) -> Iterator[tuple[str, ...]]:
    """Commands that led to an observation with the text, less those that hold it, since it may only be an echo."""
    for observation, (_, commands) in bench.seen.items():
        if commands and _holds(_tokens(observation), text) and not _was_sent(commands[-1:], text):
            route = tuple(command for command in commands if not _was_sent([command], text))
            if not _was_sent(route, text):
                yield route


def _was_sent(commands: Sequence[str], text: str) -> bool:
    places = _places(commands)
    return any(_holds([place.token for place in part], text) for part in (places, _arguments(places)))
