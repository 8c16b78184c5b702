"""Inlining, tail calls, propagation, common subexpressions, hoisting, dead code and loop inversion."""

import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import ir  # type: ignore[import-not-found]

Code = list[list[Any]]
Graph = dict[str, Code]  # blocks that end in a jump, a branch or a return; the first is the entry
Facts = dict[str, tuple[Any, ...]]  # what each variable is known to hold, as an instruction less its target


def _divide(a: int, b: int) -> int:
    return int(a / b) if b else 0


_FOLD: dict[str, Callable[[int, int], int]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide},
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    "%": lambda a, b: a - _divide(a, b) * b,
}
_PURE = {*_FOLD, "copy"}
_ASSIGNING = {*_PURE, "call", "input"}
_ROUNDS, _LONGEST_INLINED, _LONGEST_REPEATED = 3, 80, 4
_numbers = itertools.count()


def optimise(source: str) -> Any:
    global _numbers
    _numbers = itertools.count()  # the output must not depend on earlier programs
    program = ir.lower(source)
    if isinstance(program, dict):
        return program
    functions = {function["name"]: function for function in program}
    done: dict[str, dict[str, Any]] = {}

    def finish(name: str, callers: set[str]) -> None:
        if name in done or name in callers:
            return
        function = functions[name]
        for callee in _callees(function):
            finish(callee, callers | {name})
        graph = _tidy(_graph(list(_expanded(function, done))))
        for _ in range(_ROUNDS):
            graph = _tidy(_hoist(_sweep(_tidy(_propagate(graph)))))
        done[name] = {**function, "code": _flat(_sweep(_propagate(graph)))}

    finish("main", set())
    wanted = {"main"}.union(*map(_callees, done.values()))
    return [{**f, "code": _flat(_inverted(_graph(f["code"])))} for name, f in done.items() if name in wanted]


def _fresh() -> str:
    return f"~{next(_numbers)}"


def _callees(function: dict[str, Any]) -> list[str]:
    return [line[2] for line in function["code"] if line[0] == "call"]


def _reads(line: list[Any]) -> list[Any]:
    if line[0] in _PURE:
        return line[2:]
    return line[3] if line[0] == "call" else line[1:2] if line[0] in ("branch", "print", "return") else []


def _expanded(function: dict[str, Any], done: dict[str, dict[str, Any]]) -> Iterator[list[Any]]:
    """The code with its own tail calls as jumps, and with small functions in place of calls to them."""
    top, code = _fresh(), function["code"]
    yield ["label", top]
    for line, following in zip(code, [*code[1:], None], strict=True):
        callee = done.get(line[2]) if line[0] == "call" else None
        if line[0] == "call" and line[2] == function["name"] and following == ["return", line[1]]:
            held = [_fresh() for _ in line[3]]
            yield from (["copy", *pair] for pair in zip(held + function["params"], line[3] + held, strict=True))
            yield ["jump", top]
        elif callee and len(callee["code"]) <= _LONGEST_INLINED and line[2] not in _callees(callee):
            yield from _inlined(callee, line[1], line[3])
        else:
            yield line


def _inlined(callee: dict[str, Any], target: str, arguments: list[Any]) -> Iterator[list[Any]]:
    after = _fresh()

    def own(word: Any) -> Any:
        return word + after if isinstance(word, str) else word

    yield from (["copy", own(param), argument] for param, argument in zip(callee["params"], arguments, strict=True))
    for kind, *rest in callee["code"]:
        if kind == "return":
            yield from (["copy", target, own(rest[0])], ["jump", after])
        elif kind == "call":
            yield [kind, own(rest[0]), rest[1], [own(argument) for argument in rest[2]]]
        else:
            yield [kind, *map(own, rest)]
    yield ["label", after]


def _graph(code: Code) -> Graph:
    block: Code = []
    graph = {_fresh(): block}
    for line in code:
        if line[0] == "label":
            block.append(["jump", line[1]])
            block = graph[line[1]] = []
        else:
            block.append(line)
            block = [] if line[0] in ("jump", "branch", "return") else block
    return graph


def _flat(graph: Graph) -> Code:
    code: Code = []
    for label in _order(graph):
        if code and code[-1] == ["jump", label]:
            code.pop()
        code += [["label", label], *graph[label]]
    return code


def _successors(block: Code) -> list[str]:
    return block[-1][{"jump": 1, "branch": 2, "return": 2}[block[-1][0]] :]


def _order(graph: Graph) -> dict[str, list[str]]:
    """The blocks that can be reached, in reverse postorder, each with its predecessors."""
    entry, finished = next(iter(graph)), []
    before: dict[str, list[str]] = {entry: []}

    def visit(label: str) -> None:
        for following in reversed(_successors(graph[label])):
            before.setdefault(following, []).append(label)
            if len(before[following]) == 1:
                visit(following)
        finished.append(label)

    visit(entry)
    return {label: before[label] for label in reversed(finished)}


def _tidy(graph: Graph) -> Graph:
    """Skip blocks that only jump, and join those that always follow one another."""

    def final(label: str, seen: tuple[str, ...] = ()) -> str:
        first = graph[label][0]
        return final(first[1], (*seen, label)) if first[0] == "jump" and label not in seen else label

    for block in map(graph.__getitem__, _order(graph)):
        if targets := [final(label) for label in _successors(block)]:
            block[-1] = ["jump", targets[0]] if len(set(targets)) == 1 else ["branch", block[-1][1], *targets]
    before = _order(graph)
    graph = {label: graph[label] for label in before}
    for label in before:
        while label in graph and (last := graph[label][-1])[0] == "jump" and len(before[last[1]]) == 1:
            graph[label][-1:] = graph.pop(last[1])
    return graph


def _loops(graph: Graph, before: dict[str, list[str]]) -> dict[str, tuple[set[str], set[str]]]:
    """Each loop's blocks and the variables that it assigns, by its header. Structured code has no other cycles."""
    loops, seen = {}, set()
    for header, predecessors in before.items():
        if waiting := [label for label in predecessors if label not in seen]:
            body = {header}
            while waiting:
                if (label := waiting.pop()) not in body:
                    body.add(label)
                    waiting += before[label]
            loops[header] = body, {line[1] for label in body for line in graph[label] if line[0] in _ASSIGNING}
        seen.add(header)
    return loops


def _without(facts: Facts, changed: set[str]) -> Facts:
    return {name: value for name, value in facts.items() if name not in changed and changed.isdisjoint(value)}


def _propagate(graph: Graph) -> Graph:
    before = _order(graph)
    loops = _loops(graph, before)
    known: dict[str, Facts] = {}
    for label, predecessors in before.items():
        first, *others = [known[other] for other in predecessors if other in known] or [{}]
        facts = {name: value for name, value in first.items() if all(other.get(name) == value for other in others)}
        facts = _without(facts, loops[label][1]) if label in loops else facts
        mentioned = {*facts, *itertools.chain(*facts.values())}
        block = []
        for line in graph[label]:
            line = _rewritten(line, facts)
            if line[0] == "copy" and line[1] == line[2]:
                continue
            block.append(line)
            if line[0] in _ASSIGNING and line[1] in mentioned:
                facts = _without(facts, {line[1]})
            if line[0] in _PURE and line[1] not in line[2:]:
                facts[line[1]] = (line[0], *line[2:])
                mentioned.update(line)
        graph[label], known[label] = block, facts
    return graph


def _rewritten(line: list[Any], facts: Facts) -> list[Any]:
    kind = line[0]
    reads = [facts[x][1] if x in facts and facts[x][0] == "copy" else x for x in _reads(line)]
    if kind in _FOLD:
        value = _simplest(kind, reads[0], reads[1], facts)
        holder = next((name for name, held in facts.items() if held == value), None) if value[0] != "copy" else None
        return ["copy", line[1], holder] if holder else [value[0], line[1], *value[1:]]
    if kind == "branch":
        if isinstance(reads[0], int):
            return ["jump", line[2] if reads[0] else line[3]]
        match facts.get(reads[0]):
            case ("==" | "!=" as test, tested, 0):
                return [kind, tested, *(line[2:] if test == "!=" else line[:1:-1])]
        return [kind, reads[0], *line[2:]]
    if kind == "call":
        return [*line[:3], reads]
    return [*line[:-1], reads[0]] if reads else line


def _fold(kind: str, a: int, b: int) -> int:
    return (_FOLD[kind](a, b) + 2**31) % 2**32 - 2**31


def _simplest(kind: str, a: Any, b: Any, facts: Facts) -> tuple[Any, ...]:
    if isinstance(a, int) and isinstance(b, int):
        return "copy", _fold(kind, a, b)
    if kind == "-" and isinstance(b, int):
        kind, b = "+", _fold("-", 0, b)
    if kind in ("+", "*", "==", "!=") and (isinstance(a, int) or (isinstance(b, str) and b < a)):
        a, b = b, a
    inner = facts.get(a)
    if kind in ("+", "*") and isinstance(b, int) and inner and inner[0] == kind and isinstance(inner[2], int):
        a, b = inner[1], _fold(kind, inner[2], b)
    if (kind, b) in (("+", 0), ("*", 1), ("/", 1), ("%", 0)):
        return "copy", a
    if (kind, b) in (("*", 0), ("/", 0), ("%", 1)) or (a == 0 and kind in "/%"):
        return "copy", 0
    return ("copy", _fold(kind, 1, 1)) if a == b and kind not in "+*/" else (kind, a, b)


def _sweep(graph: Graph) -> Graph:
    """Drop what no effect depends on, and compute a value where its only copy would put it."""
    order = list(_order(graph))[::-1]
    live_in: dict[str, set[Any]] = {label: set() for label in order}
    swept, changed = {}, True
    while changed:
        changed = False
        for label in order:
            live = set[Any]().union(*(live_in[following] for following in _successors(graph[label])))
            kept: Code = []
            last_use = None
            for line in reversed(graph[label]):
                if line[0] in _PURE and line[1] not in live:
                    continue
                if line[0] in _ASSIGNING:
                    live.discard(line[1])
                    line = [line[0], kept.pop()[1], *line[2:]] if line[1] == last_use else line
                last_use = line[2] if line[0] == "copy" and line[2] not in live and line[1] not in live else None
                live.update(_reads(line))
                kept.append(line)
            changed |= live != live_in[label]
            live_in[label], swept[label] = live, kept[::-1]
    return {label: swept[label] for label in reversed(order)}


def _hoist(graph: Graph) -> Graph:
    """Compute before a loop what it never changes. No operation can fail, so doing one early is safe."""
    before = _order(graph)
    for header, (body, assigned) in _loops(graph, before).items():
        hoisted: Code = []
        for block in (graph[label] for label in before if label in body):
            moved: dict[str, str] = {}
            for index, line in enumerate(block):
                reads = [moved.get(x, x) for x in _reads(line)]
                if line[0] in _FOLD and assigned.isdisjoint(reads):
                    moved[line[1]] = _fresh()
                    hoisted.append([line[0], moved[line[1]], *reads])
                    block[index] = ["copy", line[1], moved[line[1]]]
                elif line[0] in _ASSIGNING:
                    moved.pop(line[1], None)
        graph[ahead := _fresh()] = [*hoisted, ["jump", header]]
        for label in set(before[header]) - body:
            graph[label][-1] = [ahead if word == header else word for word in graph[label][-1]]
    return graph


def _inverted(graph: Graph) -> Graph:
    """Repeat a short block in place of each jump to it, which moves a loop's test to its foot."""
    for block in [*graph.values()] * 2:
        if block and block[-1][0] == "jump" and 0 < len(target := graph[block[-1][1]]) <= _LONGEST_REPEATED:
            block[-1:] = target
    return graph
