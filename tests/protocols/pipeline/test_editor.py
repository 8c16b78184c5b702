"""The editor's references against its briefs, which are followed here word for word on plain strings."""

import functools
import itertools
import re
import sys
import types

import pytest

from sparring.protocols.pipeline.folders import PIPELINES, read_pipeline

EDITOR = read_pipeline(PIPELINES / "editor")


def written_out(script):
    made = []
    for each in script:
        name, *rest = ["literal"] if isinstance(each, str) else each
        made.append(
            each if name == "literal"
            else "".join(made[number] for number in rest) if name == "join"
            else made[rest[0]] * rest[1] if name == "repeat"
            else made[rest[0]][rest[1] : rest[2]] if name == "slice"
            else made[rest[0]][::-1] if name == "reverse"
            else made[rest[0]].translate(str.maketrans(*rest[1:]))
        )  # fmt: skip
    return made


def shown(text, windows):
    return {"length": len(text), "windows": [text[start : start + size] for start, size in windows]}


def inspect(script, queries):
    text = written_out(script)[-1]
    splits = (re.split("\r\n|\r|\n", text[:offset]) for offset in range(len(text) + 1))
    positions = [[len(lines), len(lines[-1].expandtabs(4)) + 1] for lines in splits]
    answers = {
        "length": lambda: len(text),
        "read": lambda start, size: text[start : start + size],
        "position": positions.__getitem__,
        "offset": lambda *place: next((at for at, each in enumerate(positions) if tuple(each) >= place), None),
    }
    return [answers[name](*rest) for name, *rest in queries]


def spans(pattern, text):
    """For each start, the stops of the spans on which a pattern holds, as the bits of a number."""
    tokens, places = [*re.findall(r"\[.*?\]|\{.*?\}|.", pattern, re.DOTALL), ")"], range(len(text) + 1)
    empty = [1 << at for at in places]

    def then(first, second):
        return [functools.reduce(int.__or__, (second[at] for at in places if row >> at & 1), 0) for row in first]

    def joined(mark, part, operator):
        rows = part()
        while tokens[0] == mark and tokens.pop(0):
            rows = list(map(operator, rows, part()))
        return rows

    def either():
        return joined("|", lambda: joined("&", sequence, int.__and__), int.__or__)

    def sequence():
        return empty if tokens[0] in "|&)" else then(factor(), sequence())

    def factor():
        if (token := tokens.pop(0)) == "~":
            return [~row & ((2 << len(text)) - (1 << at)) for at, row in enumerate(factor())]
        if token == "(":
            rows, _ = either(), tokens.pop(0)
        else:
            atom = re.compile({"<": r"\b(?=\w)", ">": r"\b(?<=\w)"}.get(token, token), re.MULTILINE)
            rows = [1 << found.end() if (found := atom.match(text, at)) else 0 for at in places]
        while tokens[0][0] in "*+?{":
            limits = {"*": "0,", "+": "1,", "?": "0,1"}.get(tokens[0], tokens[0][1:-1]).split(",")
            tokens.pop(0)
            optional, low = list(map(int.__or__, rows, empty)), int(limits[0])
            for _ in range(0 if limits[-1] else len(text).bit_length()):
                optional = then(optional, optional)
            rows = functools.reduce(then, [rows] * low + [optional] * (int(limits[-1] or low + 1) - low), empty)
        return rows

    return either()


def find(pattern, text):
    rows, matches, at = spans(pattern, text), [], 0
    while at <= len(text):
        stop = rows[at].bit_length() - 1
        if stop > at or (stop == at and at not in [end for _, end in matches]):
            matches.append([at, stop])
        at = stop if stop > at else at + 1
    return matches


def substitute(script, steps, windows):
    text, counts = written_out(script)[-1], []
    for pattern, replacement in steps:
        counts.append(len(matches := find(pattern, text)))
        for start, stop in reversed(matches):
            text = text[:start] + replacement.replace("&", text[start:stop]) + text[stop:]
    return {"matches": counts, **shown(text, windows)}


def lines_of(paragraph, width):
    lines = [""]
    for word in paragraph.split():
        for number, piece in enumerate(re.split("(?<=[a-zA-Z]-)(?=[a-zA-Z])", word)):
            gap = "" if number or not lines[-1] else "  " if lines[-1][-1] == "." and piece[0].isupper() else " "
            if len(lines[-1] + gap + piece) <= width:
                lines[-1] += gap + piece
                continue
            lines = [line for line in lines if line]
            while len(piece) > width:
                lines, piece = [*lines, piece[: width - 1] + "-"], piece[width - 1 :]
            lines.append(piece)
    for number, line in enumerate(lines[:-1]):
        parts = re.split("( +)", line)
        gaps = range(1, len(parts), 2)
        for gap in itertools.islice(itertools.cycle(reversed(gaps) if number % 2 else gaps), width - len(line)):
            parts[gap] += " "
        lines[number] = "".join(parts)
    return lines


def typeset(script, width, height, windows):
    pages = []
    for paragraph in re.split("\r\n|\r|\n", written_out(script)[-1]):
        for number, line in enumerate(lines := lines_of(paragraph, width), 1):
            room = height - len(pages[-1]) if pages else 0
            is_stranded = room == 1 and len(lines) > 1 and number in (1, len(lines) - 1)
            if line and (not room or is_stranded or (room, number, len(lines)) == (2, 1, 3)):
                pages.append([line + "\n"])
            elif room:
                pages[-1].append(line + "\n")
    return {"pages": len(pages), **shown("\f".join(map("".join, pages)), windows)}


def count(script, pairs):
    made = written_out(script)
    return [sum(made[a].startswith(made[b], at) for at in range(len(made[a]))) for a, b in pairs]


@pytest.fixture
def load(monkeypatch):
    """Imports the pipeline's own code here. The references set a recursion limit, which is theirs alone."""

    def load(name, source):
        monkeypatch.setitem(sys.modules, name, module := types.ModuleType(name))
        exec(source, vars(module))
        return module

    monkeypatch.setattr(sys, "setrecursionlimit", lambda limit: None)
    for name, source in (EDITOR.helpers | EDITOR.references).items():
        load(name, source)
    sys.modules["drawing"].SHORT = 60  # matching by spans takes cubic time
    return load


@pytest.mark.parametrize("stage", EDITOR.stages, ids=lambda stage: stage.name)
def test_the_reference_does_what_the_brief_says(stage, load):
    generator = load("generator", stage.generator)
    for seed in range(15 if stage.name == "search" else 60):
        (test,) = generator.generate(seed, 1)  # the first test has a short text
        assert globals()[stage.terms.function](*test["input"]) == test["expected"], test["input"]
