"""Trees to tokens, and tokens to text. Positions are counted as the text is written, so no lexer is needed."""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

Node = list[Any]
KEYWORDS = ("fn", "let", "if", "else", "while", "break", "continue", "return", "print", "input")
PAIRS = ("==", "!=", "<=", ">=", "&&", "||")
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
_ODD_GAPS = ("\t", "  ", "\r\n", "\n\n\t", " // let x = 1; /* $\n", " /* é\t#\n*/", " /*/* a */ // */", " /*/ **/")


class Word(NamedTuple):
    """A token's text, the node that carries its position, and the space before it if that is not left to chance."""

    text: str
    node: Node | None = None
    gap: str = ""


def words(tree: Node, rng: random.Random) -> list[Word]:
    return [Word(word) if isinstance(word, str) else word for node in tree for word in _statement(node, rng)]


def write(written: list[Word], rng: random.Random, oddness: float = 0.03) -> tuple[str, list[list[int]]]:
    """The text, and the position of each word and of the end. Nodes are given their positions."""
    text, places, line, column, depth, last = "", [], 1, 1, 0, ""
    for word in [*written, Word("")]:
        depth += (last == "{") - (word.text == "}")
        if word.gap or rng.random() < oddness:
            gap = word.gap or rng.choice(_ODD_GAPS)
        else:
            gap = _gap(last, word.text, depth, rng) if word.text else rng.choice(["", "\n", " \t", " // end"])
        for character in gap:
            line, column = (line + 1, 1) if character == "\n" else (line, column + 1)
            while character == "\t" and column % 4 != 1:
                column += 1
        places.append([line, column])
        if word.node is not None:
            word.node.extend(places[-1])
        text, column, last = text + gap + word.text, column + len(word.text), word.text
    return text, places


def _gap(last: str, following: str, depth: int, rng: random.Random) -> str:
    if last in ("{", "}", ";") and following != "else":
        return "\n" + "  " * depth
    wordy = all(edge.isalnum() or edge == "_" for edge in (last[-1:], following[0]))
    joins = wordy or last + following[0] in (*PAIRS, "//", "/*")
    tight = rng.random() < 0.15 or last in ("", "(", "!") or following in ("(", ")", ",", ";")
    return "" if tight and not joins else " "


def spellings(number: int) -> list[str]:
    return [f"{number}", f"{number:_}", f"0x{number:X}", f"{number:#_x}", f"{number:#_b}"]


def _block(statements: Node, rng: random.Random) -> Iterator[Word | str]:
    yield "{"
    for statement in statements:
        yield from _statement(statement, rng)
    yield "}"


def _statement(node: Node, rng: random.Random) -> Iterator[Word | str]:
    match node:
        case ["fn", name, params, body]:
            yield from ("fn", name, "(", *" , ".join(params).split(), ")", *_block(body, rng))
        case ["if" | "while" as word, condition, body, *rest]:
            yield from (word, *_expression(condition, 0, rng), *_block(body, rng))
            if rest and rest[0]:
                chained = len(rest[0]) == 1 and rest[0][0][0] == "if"
                yield from ("else", *(_statement(rest[0][0], rng) if chained else _block(rest[0], rng)))
        case ["let", name, value]:
            yield from ("let", name, "=", *_expression(value, 0, rng), ";")
        case ["assign", name, value]:
            yield from (Word(name, node), "=", *_expression(value, 0, rng), ";")
        case [word, value]:
            yield from (*[word] * (word != "expression"), *_expression(value, 0, rng), ";")
        case [word]:
            yield from (Word(word, node), ";")


def _expression(node: Node, lowest: int, rng: random.Random) -> Iterator[Word | str]:
    match node:
        case ["binary", operator, left, right]:
            level = next(level for level, operators in enumerate(_LEVELS) if operator in operators)
            inner = [*_expression(left, level, rng), operator, *_expression(right, level + 1, rng)]
            yield from ("(", *inner, ")") if level < lowest or rng.random() < 0.04 else inner
        case ["unary", operator, operand]:
            yield from (operator, *_expression(operand, len(_LEVELS), rng))
        case ["call", name, arguments]:
            yield from (Word(name, node), "(")
            for index, argument in enumerate(arguments):
                yield from (*[","] * (index > 0), *_expression(argument, 0, rng))
            yield ")"
        case ["variable", name]:
            yield Word(name, node)
        case ["number", number]:
            yield rng.choices(spellings(number), [20, 3, 1, 1, 1])[0]
        case ["input"]:
            yield from ("input", "(", ")")
