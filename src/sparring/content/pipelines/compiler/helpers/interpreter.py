"""What a program means, found by walking its tree. It shares no code with the reference compiler."""

import operator
from collections.abc import Callable
from typing import Any

Node = list[Any]


def wrap(value: int) -> int:
    return ((value & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else 0


def _remainder(a: int, b: int) -> int:
    return abs(a) % abs(b) * (-1 if a < 0 else 1) if b else a


# Each result is still to be wrapped.
OPERATORS: dict[str, Callable[[int, int], int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _quotient, "%": _remainder},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}


def interpret(tree: Node, inputs: list[int], fuel: int) -> list[int]:
    """What the program prints. Raises TimeoutError if it evaluates more than `fuel` expressions."""
    interpreter = _Interpreter(tree, inputs, fuel)
    interpreter.call("main", [])
    return interpreter.printed


class _Interpreter:
    def __init__(self, tree: Node, inputs: list[int], fuel: int) -> None:
        self.functions = {name: (params, body) for _, name, params, body in tree}
        self.inputs, self.fuel = iter(inputs), fuel
        self.printed: list[int] = []

    def call(self, name: str, arguments: list[int]) -> int:
        params, body = self.functions[name]
        ending = self.block(body, {param: [value] for param, value in zip(params, arguments, strict=True)})
        return ending if isinstance(ending, int) else 0

    def block(self, statements: Node, outer: dict[str, list[int]]) -> int | str | None:
        """How it ended: with a returned value, `break`, `continue`, or None. A variable is a list of one value."""
        cells = dict(outer)
        for kind, *parts in statements:
            if kind == "let":
                cells[parts[0]] = [self.value(parts[1], cells)]
            elif kind == "assign":
                cells[parts[0]][0] = self.value(parts[1], cells)
            elif kind == "if":
                if (ending := self.block(parts[1] if self.value(parts[0], cells) else parts[2], cells)) is not None:
                    return ending
            elif kind == "while":
                while self.value(parts[0], cells) and (ending := self.block(parts[1], cells)) != "break":
                    if isinstance(ending, int):
                        return ending
            elif kind == "print":
                self.printed.append(self.value(parts[0], cells))
            elif kind == "expression":
                self.value(parts[0], cells)
            else:
                return self.value(parts[0], cells) if kind == "return" else str(kind)
        return None

    def value(self, node: Node, cells: dict[str, list[int]]) -> int:
        self.fuel -= 1
        if self.fuel < 0:
            raise TimeoutError
        kind = node[0]
        if kind == "variable":
            return cells[node[1]][0]
        if kind == "number":
            return int(node[1])
        if kind == "input":
            return next(self.inputs, 0)
        if kind == "call":
            return self.call(node[1], [self.value(argument, cells) for argument in node[2]])
        first = self.value(node[2], cells)
        if kind == "unary":
            return wrap(-first) if node[1] == "-" else int(first == 0)
        if node[1] == "&&":
            return int(first != 0 and self.value(node[3], cells) != 0)
        if node[1] == "||":
            return int(first != 0 or self.value(node[3], cells) != 0)
        return wrap(OPERATORS[node[1]](first, self.value(node[3], cells)))
