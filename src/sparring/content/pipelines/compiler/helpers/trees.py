"""Random programs that always end, as syntax trees without positions."""

import json
import random
from dataclasses import dataclass, field, replace
from typing import Any

Node = list[Any]
_NAMES = ("a", "b", "c", "x", "y", "t", "t1", "t0", "sum", "_v", "lets", "iffy", "Print", "n2", "end", "r1", "L1", "sp")
_FUNCTIONS = ("mix", "step", "f", "label", "sum", "error", "scale", "t1", "loop")
_EDGES = (255, 32767, 32768, 65535, 65536, 98304, 1000003, 0x7FFF8000, 2147483647)
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


@dataclass
class _Scope:
    """Counters are readable and not writable, so that every loop and recursion ends."""

    readable: list[str] = field(default_factory=list)
    writable: list[str] = field(default_factory=list)
    earlier: list[Node] = field(default_factory=list)  # expressions that may come again
    loops: int = 0

    def inner(self) -> "_Scope":
        return replace(self, readable=[*self.readable], writable=[*self.writable], earlier=[*self.earlier])


def program(rng: random.Random, size: int) -> Node:
    """A program whose `main` has about `size` statements at its top level."""
    writer = _Writer(rng)
    functions = [writer.function(name) for name in rng.sample(_FUNCTIONS, min(size // 2, rng.randint(1, 3)))]
    functions.append(writer.main(size))
    rng.shuffle(functions)
    return list(json.loads(json.dumps(functions)))  # no node is in two places


def _binary(operator: str, left: Node | int | str, right: Node | int | str) -> Node:
    def node(part: Node | int | str) -> Node:
        return part if isinstance(part, list) else ["number" if isinstance(part, int) else "variable", part]

    return ["binary", operator, node(left), node(right)]


class _Writer:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.functions: list[tuple[str, int, bool]] = []  # name, arity, whether the first argument is a depth

    def pick(self, **weights: float) -> str:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def main(self, size: int) -> Node:
        scope, values = _Scope(), [["input"], self.number(), ["input"], self.number(), ["input"]]
        names = self.rng.sample(_NAMES, min(5, size + 1))
        body = [["let", name, value] for name, value in zip(names, values, strict=False)]
        scope.readable, scope.writable = [*names], names[::2]
        body += self.block(scope, size // 2, 2)
        body += self.loop(scope, 2) if size > 2 else []
        body += self.block(scope, size // 2, 2)
        return ["fn", "main", [], body + [["print", ["variable", name]] for name in names[::2]]]

    def function(self, name: str) -> Node:
        kind = self.pick(plain=5, tail=1.5, recursive=2)
        params = self.rng.sample(_NAMES, self.rng.choice([0, 1, 1, 2, 2, 3, 5] if kind == "plain" else [1, 2]))
        scope = _Scope([*params], [*params])
        if kind == "plain":
            body = self.block(scope, self.rng.randint(0, 3), 1)
            body += [["return", self.expression(scope, 2)]] * (self.rng.random() < 0.9)
        else:
            body = [["if", _binary("<=", "depth", 0), [["return", self.expression(scope, 1)]], []]]
            scope.readable.append("depth")
            body += self.block(scope, self.rng.randint(0, 2), 0)
            again = ["call", name, [_binary("-", "depth", 1), *(self.expression(scope, 1) for _ in params)]]
            body.append(["return", again if kind == "tail" else _binary("-", self.expression(scope, 1), again)])
            params = ["depth", *params]
        self.functions.append((name, len(params), kind != "plain"))
        return ["fn", name, params, body]

    def block(self, scope: _Scope, count: int, depth: int) -> Node:
        return [statement for _ in range(count) for statement in self.statements(scope, depth)]

    def statements(self, scope: _Scope, depth: int) -> Node:
        nests, rng = float(depth > 0), self.rng
        kind = self.pick(
            let=3, assign=4 * bool(scope.writable), print=1.2, expression=0.3, choice=2 * nests, loop=0.5 * nests
        )
        if kind == "let":
            name, value = rng.choice(_NAMES), self.expression(scope, 2)
            scope.readable.append(name)
            scope.writable.append(name)
            return [["let", name, value]]
        if kind == "assign":
            name, value = rng.choice(scope.writable), self.expression(scope, 2)
            return [["assign", name, _binary(rng.choice("+-"), name, value) if rng.random() < 0.7 else value]]
        if kind == "choice":
            return [self.choice(scope, depth)]
        return self.loop(scope, depth) if kind == "loop" else [[kind, self.expression(scope, 2)]]

    def choice(self, scope: _Scope, depth: int) -> Node:
        condition, then = self.condition(scope, 2), self.block(scope.inner(), self.rng.randint(1, 2), depth - 1)
        if scope.loops and self.rng.random() < 0.35:
            leave = self.rng.choice(["break", "continue", "continue", "return"])
            then.append([leave, self.expression(scope, 1)] if leave == "return" else [leave])
        kind = self.pick(none=4, block=4, chain=1.5)
        if kind == "chain":
            return ["if", condition, then, [self.choice(scope, depth)]]
        return ["if", condition, then, self.block(scope.inner(), int(kind == "block"), depth - 1)]

    def loop(self, scope: _Scope, depth: int) -> Node:
        counter, inner = "ijk"[scope.loops], scope.inner()
        bound = _binary("+", _binary("%", self.leaf(scope), 4), self.rng.randint(4, 8))
        condition = _binary(self.rng.choice(["<", "<="]), counter, bound)
        if self.rng.random() < 0.15:
            condition = _binary("&&", condition, self.condition(scope, 1))
        inner.readable += [counter, counter]
        inner.loops += 1
        body = [["assign", counter, _binary("+", counter, 1)], *self.block(inner, depth + 2, depth - 1)]
        return [["let", counter, ["number", 0]], ["while", condition, body]]

    def condition(self, scope: _Scope, depth: int) -> Node:
        kind = self.pick(comparison=5, parity=2, logic=1.5 * depth, negation=0.6 * depth, number=0.5)
        if kind == "logic":
            return _binary(self.rng.choice(["&&", "||"]), *(self.condition(scope, depth - 1) for _ in range(2)))
        if kind == "negation":
            return ["unary", "!", self.condition(scope, depth - 1)]
        if kind == "parity":
            return _binary(self.rng.choice(["==", "!="]), _binary("%", self.leaf(scope), self.rng.randint(2, 3)), 0)
        value = self.expression(scope, 1)
        return value if kind == "number" else _binary(self.rng.choice(_COMPARISONS), value, self.leaf(scope))

    def number(self) -> Node:
        return ["number", self.rng.choice(_EDGES) if self.rng.random() < 0.12 else self.rng.randint(0, 12)]

    def leaf(self, scope: _Scope) -> Node:
        if scope.readable and self.rng.random() < 0.7:
            return ["variable", self.rng.choice(scope.readable)]
        return self.number()

    def expression(self, scope: _Scope, depth: int) -> Node:
        rng = self.rng
        if depth == 0:
            return self.leaf(scope)
        optional = {"again": 1.5 * bool(scope.earlier), "call": 1.3 * bool(self.functions)}
        kind = self.pick(arithmetic=7, leaf=0.7, idle=0.6, truth=0.6, minus=0.5, input=0.25, corner=0.6, **optional)
        if kind == "again":
            return rng.choice(scope.earlier[-4:])
        if kind == "truth":
            return self.condition(scope, 1)
        if kind == "corner":  # constants on which Python's arithmetic differs from the language's
            dividend = ["unary", "-", ["number", rng.choice([rng.randint(5, 99), *_EDGES[-2:]])]]
            return _binary(rng.choice("//%%*-"), dividend, rng.choice([0, 2, 3, 7, 10]))
        if kind == "call":
            name, arity, recursive = rng.choice(self.functions)
            arguments = [self.expression(scope, depth - 1) for _ in range(arity)]
            return ["call", name, [_binary("%", arguments[0], 7), *arguments[1:]] if recursive else arguments]
        if kind in ("leaf", "input"):
            return self.leaf(scope) if kind == "leaf" else ["input"]
        first = self.expression(scope, depth - 1)
        if kind == "minus":
            return ["unary", "-", first]
        if kind == "idle":
            operator, number = rng.choice([("+", 0), ("*", 1), ("*", 0), ("/", 1), ("-", 0)])
            return _binary(operator, first, number)
        scope.earlier.append(_binary(rng.choice("+++--***/%"), first, self.expression(scope, depth - 1)))
        return scope.earlier[-1]
