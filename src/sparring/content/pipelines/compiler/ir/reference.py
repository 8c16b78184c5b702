"""A syntax tree to three-address code."""

import itertools
from collections import ChainMap
from typing import Any

import parser  # type: ignore[import-not-found]

Node = list[Any]


class _Misuse(Exception):
    """Holds a line and a column."""


def lower(source: str) -> Any:
    tree = parser.parse(source)
    if isinstance(tree, dict):
        return tree
    arities = {name: len(params) for _, name, params, _ in tree}
    try:
        return [_Lowering(arities).function(*function[1:]) for function in tree]
    except _Misuse as error:
        return {"error": "check", "line": error.args[0], "column": error.args[1]}


class _Lowering:
    def __init__(self, arities: dict[str, int]) -> None:
        self.arities, self.numbers = arities, itertools.count()
        self.code: list[Node] = []
        self.scope: ChainMap[str, str] = ChainMap()
        self.loops: list[dict[str, str]] = []

    def fresh(self, stem: str) -> str:
        return f"{stem}.{next(self.numbers)}"

    def emit(self, *instruction: object) -> None:
        self.code.append(list(instruction))

    def variable(self, name: str, *place: int) -> str:
        if name not in self.scope:
            raise _Misuse(*place)
        return self.scope[name]

    def function(self, name: str, params: list[str], body: Node) -> dict[str, Any]:
        self.scope.update({param: param for param in params})
        self.block(body)
        self.emit("return", 0)
        return {"name": name, "params": params, "code": self.code}

    def block(self, statements: Node) -> None:
        self.scope = self.scope.new_child()
        for statement in statements:
            self.statement(statement)
        self.scope = self.scope.parents

    def statement(self, node: Node) -> None:
        match node:
            case ["let", name, value]:
                self.scope[name] = self.store(value, self.fresh(name))
            case ["assign", name, value, *place]:
                self.store(value, self.variable(name, *place))
            case ["if", condition, then, otherwise]:
                yes, no, after = map(self.fresh, ("then", "else", "after"))
                self.test(condition, yes, no)
                self.emit("label", yes)
                self.block(then)
                if otherwise:
                    self.emit("jump", after)
                self.emit("label", no)
                self.block(otherwise)
                self.emit("label", after)
            case ["while", condition, body]:
                top, inside, after = map(self.fresh, ("while", "do", "after"))
                self.emit("label", top)
                self.test(condition, inside, after)
                self.emit("label", inside)
                self.loops.append({"continue": top, "break": after})
                self.block(body)
                self.loops.pop()
                self.emit("jump", top)
                self.emit("label", after)
            case ["break" | "continue" as word, *place]:
                if not self.loops:
                    raise _Misuse(*place)
                self.emit("jump", self.loops[-1][word])
            case ["return" | "print" as word, value]:
                self.emit(word, self.operand(value))
            case ["expression", value]:
                self.operand(value)

    def test(self, node: Node, yes: str, no: str) -> None:
        """Go to one of two labels, by the truth of an expression."""
        match node:
            case ["unary", "!", inner]:
                self.test(inner, no, yes)
            case ["binary", "&&" | "||" as operator, left, right]:
                middle = self.fresh("next")
                self.test(left, *((middle, no) if operator == "&&" else (yes, middle)))
                self.emit("label", middle)
                self.test(right, yes, no)
            case _:
                self.emit("branch", self.operand(node), yes, no)

    def operand(self, node: Node) -> Any:
        if node[0] == "variable":
            return self.variable(*node[1:])
        return node[1] if node[0] == "number" else self.store(node, self.fresh("t"))

    def store(self, node: Node, target: str) -> str:
        match node:
            case ["input"]:
                self.emit("input", target)
            case ["call", name, arguments, *place]:
                if self.arities.get(name) != len(arguments):
                    raise _Misuse(*place)
                self.emit("call", target, name, [self.operand(argument) for argument in arguments])
            case ["unary", operator, inner]:
                self.emit("-" if operator == "-" else "==", target, 0, self.operand(inner))
            case ["binary", "&&" | "||", *_]:
                yes, no, after = map(self.fresh, ("true", "false", "after"))
                self.test(node, yes, no)
                self.code += [["label", yes], ["copy", target, 1], ["jump", after]]
                self.code += [["label", no], ["copy", target, 0], ["label", after]]
            case ["binary", operator, left, right]:
                self.emit(operator, target, self.operand(left), self.operand(right))
            case _:
                self.emit("copy", target, self.operand(node))
        return target
