"""Tokens to a syntax tree, by recursive descent."""

from collections.abc import Callable
from typing import Any

import lexer  # type: ignore[import-not-found]

Node = list[Any]
_LEVELS = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}


def parse(source: str) -> Any:
    tokens = lexer.tokenize(source)
    if isinstance(tokens, dict):
        return tokens
    reader, functions = _Parser(tokens), []
    try:
        while reader.token[0] != "end":
            functions.append(reader.function())
    except SyntaxError:
        return {"error": "parse", "line": reader.token[2], "column": reader.token[3]}
    return functions


class _Parser:
    """It never moves past a token that it cannot use, so `token` is the place of any error."""

    def __init__(self, tokens: list[Node]) -> None:
        self.tokens, self.index, self.token = tokens, 0, tokens[0]

    def advance(self) -> Any:
        value = self.token[1]
        self.index += 1
        self.token = self.tokens[self.index]
        return value

    def accept(self, text: str) -> bool:
        return self.token[1] == text and bool(self.advance())

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise SyntaxError

    def name(self) -> Any:
        if self.token[0] != "name":
            raise SyntaxError
        return self.advance()

    def bracketed(self, item: Callable[[], Any]) -> Node:
        self.expect("(")
        items: Node = []
        while not self.accept(")"):
            if items:
                self.expect(",")
            items.append(item())
        return items

    def function(self) -> Node:
        self.expect("fn")
        return ["fn", self.name(), self.bracketed(self.name), self.block()]

    def block(self) -> Node:
        self.expect("{")
        statements = []
        while not self.accept("}"):
            statements.append(self.statement())
        return statements

    def statement(self) -> Node:
        if self.accept("while"):
            return ["while", self.expression(), self.block()]
        if self.accept("if"):
            condition, then = self.expression(), self.block()
            otherwise: Node = []
            if self.accept("else"):
                otherwise = [self.statement()] if self.token[1] == "if" else self.block()
            return ["if", condition, then, otherwise]
        statement = self.simple_statement()
        self.expect(";")
        return statement

    def simple_statement(self) -> Node:
        kind, word, *place = self.token
        if word in ("break", "continue"):
            return [self.advance(), *place]
        if word in ("return", "print"):
            return [self.advance(), self.expression()]
        if self.accept("let") or (kind == "name" and self.tokens[self.index + 1][1] == "="):
            name = self.name()
            self.expect("=")
            value = self.expression()
            return ["let", name, value] if word == "let" else ["assign", name, value, *place]
        return ["expression", self.expression()]

    def expression(self, lowest: int = 1) -> Node:
        left = self.operand()
        while (level := _LEVELS.get(self.token[1], 0)) >= lowest:
            left = ["binary", self.advance(), left, self.expression(level + 1)]
        return left

    def operand(self) -> Node:
        kind, word, *place = self.token
        if word in ("-", "!"):
            return ["unary", self.advance(), self.operand()]
        if kind == "number":
            return ["number", self.advance()]
        if self.accept("input"):
            self.expect("(")
            self.expect(")")
            return ["input"]
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return inner
        name = self.name()
        if self.token[1] == "(":
            return ["call", name, self.bracketed(self.expression), *place]
        return ["variable", name, *place]
