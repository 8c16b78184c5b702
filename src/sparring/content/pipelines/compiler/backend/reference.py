"""Three-address code to machine code, with registers given out by colouring.

r0 and r1 are scratch, and r0 holds a result. A caller leaves the arguments just below the stack pointer, where they
become the first slots of the callee's frame, and saves the registers that it still needs.
"""

from collections import Counter, defaultdict
from typing import Any

import optimiser  # type: ignore[import-not-found]

Code = list[list[Any]]
_REGISTERS = ("r2", "r3", "r4", "r5")
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
# Each comparison as the branch taken when it holds, and whether the operands change places.
_TESTS = {"==": ("beq", 0), "!=": ("bne", 0), "<": ("blt", 0), ">=": ("bge", 0), ">": ("blt", 1), "<=": ("bge", 1)}
_OPPOSITE = {"beq": "bne", "bne": "beq", "blt": "bge", "bge": "blt"}
_NO_TARGET = ("label", "jump", "branch", "print", "return")


def generate(source: str) -> Any:
    program = optimiser.optimise(source)
    if isinstance(program, dict):
        return program
    code: Code = [["call", "main"], ["halt"]]
    for function in program:
        code += _Function(function).translate()
    return code


def _reads(line: list[Any]) -> list[str]:
    if line[0] in _NO_TARGET:
        operands = [] if line[0] in ("label", "jump") else line[1:2]
    else:
        operands = line[3] if line[0] == "call" else line[2:]
    return [operand for operand in operands if isinstance(operand, str)]


def _successors(code: Code) -> list[list[int]]:
    places = {line[1]: index for index, line in enumerate(code) if line[0] == "label"}
    first_label = {"jump": 1, "branch": 2, "return": 2}
    return [
        [places[label] for label in line[first_label[line[0]] :]] if line[0] in first_label else [index + 1]
        for index, line in enumerate(code)
    ]


def _liveness(code: Code, successors: list[list[int]]) -> tuple[set[str], list[set[str]]]:
    """The variables that are needed at the start, and after each instruction."""
    before: list[set[str]] = [set() for _ in range(len(code) + 1)]
    after, reads, changed = before[:-1], [_reads(line) for line in code], True
    while changed:
        changed = False
        for index, line in reversed(list(enumerate(code))):
            after[index] = set[str]().union(*(before[following] for following in successors[index]))
            live = (after[index] if line[0] in _NO_TARGET else after[index] - {line[1]}).union(reads[index])
            changed |= live != before[index]
            before[index] = live
    return before[0], after


class _Function:
    def __init__(self, function: dict[str, Any]) -> None:
        self.name, self.params, self.code = function["name"], function["params"], function["code"]
        successors = _successors(self.code)
        self.at_start, self.live = _liveness(self.code, successors)
        self.out: Code = []
        self.registers: dict[str, str] = {}
        self.slots = {name: number for number, name in enumerate(self.params)}
        self.allocate(successors)

    def allocate(self, successors: list[list[int]]) -> None:
        """Variables that are used often, and are in few others' way, choose first."""
        ends = {target: index for index, targets in enumerate(successors) for target in targets if target <= index}
        uses: Counter[str] = Counter()
        clashes: defaultdict[str, set[str]] = defaultdict(set, {name: set(self.at_start) for name in self.params})
        for index, (line, live) in enumerate(zip(self.code, self.live, strict=True)):
            assigned = [] if line[0] in _NO_TARGET else [line[1]]
            for name in _reads(line) + assigned:
                uses[name] += 5 ** min(3, sum(start <= index <= end for start, end in ends.items()))
            for name in assigned:
                clashes[name] |= live
                for other in live:
                    clashes[other].add(name)
        for name in sorted(uses, key=lambda name: -uses[name] / (1 + len(clashes[name]))):
            taken = {self.registers.get(other) for other in clashes[name]}
            if free := [register for register in _REGISTERS if register not in taken]:
                self.registers[name] = free[0]
            self.slots.setdefault(name, len(self.slots))

    def emit(self, *instruction: object) -> None:
        self.out.append(list(instruction))

    def label(self, label: str) -> str:
        return f"{self.name}:{label}"

    def memory(self, kind: str, register: str, name: str) -> None:
        self.emit(kind, register, "sp", len(self.slots) - 1 - self.slots[name])

    def fetch(self, operand: Any, scratch: str) -> str:
        """The register that holds an operand, which is `scratch` if it has none of its own."""
        if operand in self.registers:
            return self.registers[operand]
        if isinstance(operand, str):
            self.memory("load", scratch, operand)
        elif operand == (low := (operand + 2**15) % 2**16 - 2**15):
            self.emit("li", scratch, low)
        else:
            self.emit("lui", scratch, ((operand - low) // 2**16 + 2**15) % 2**16 - 2**15)
            self.emit("addi", scratch, scratch, low)
        return scratch

    def put(self, name: str, register: str) -> None:
        if name not in self.registers:
            self.memory("store", register, name)
        elif self.registers[name] != register:
            self.emit("addi", self.registers[name], register, 0)

    def translate(self) -> Code:
        self.out = [["label", self.name], ["addi", "sp", "sp", -len(self.slots)]]
        for name in sorted(self.at_start & self.registers.keys()):
            self.memory("load", self.registers[name], name)
        code: Code = [*self.code, [], []]
        index = 0
        while index < len(self.code):
            line, following = code[index : index + 2]
            if line[0] in _TESTS and following[:2] == ["branch", line[1]] and line[1] not in self.live[index + 1]:
                index += 1
                self.branch(line[0], line[2:], following[2:], code[index + 1])
            elif line[0] == "branch":
                self.branch("!=", [line[1], 0], line[2:], following)
            elif line[0] in _NO_TARGET:
                self.effect(*line)
            else:
                self.assign(line, self.live[index])
            index += 1
        return self.out

    def branch(self, test: str, operands: list[Any], labels: list[str], following: list[Any]) -> None:
        (kind, swapped), (yes, no) = _TESTS[test], labels
        if following == ["label", yes]:
            kind, yes, no = _OPPOSITE[kind], no, yes
        left, right = operands[::-1] if swapped else operands
        if right == 0 and kind in ("beq", "bne"):
            self.emit(f"{kind}z", self.fetch(left, "r0"), self.label(yes))
        else:
            self.emit(kind, self.fetch(left, "r0"), self.fetch(right, "r1"), self.label(yes))
        if following != ["label", no]:
            self.emit("jump", self.label(no))

    def effect(self, kind: str, operand: Any) -> None:
        if kind == "print":
            self.emit("write", self.fetch(operand, "r0"))
        elif kind == "return":
            if (register := self.fetch(operand, "r0")) != "r0":
                self.emit("addi", "r0", register, 0)
            self.out += [["addi", "sp", "sp", len(self.slots)], ["ret"]]
        else:
            self.emit(kind, self.label(operand))

    def assign(self, line: list[Any], live: set[str]) -> None:
        kind, name, *operands = line
        result = self.registers.get(name, "r0")
        if kind == "input":
            self.emit("read", result)
        elif kind == "copy":
            result = self.fetch(operands[0], result)
        elif kind == "call":
            self.call(operands[0], operands[1], sorted((live - {name}) & self.registers.keys()))
            result = "r0"
        elif kind == "+" and isinstance(operands[1], int) and abs(operands[1]) < 2**15:
            self.emit("addi", result, self.fetch(operands[0], "r0"), operands[1])
        else:
            self.compute(kind, result, *operands)
        self.put(name, result)

    def call(self, callee: str, arguments: list[Any], saved: list[str]) -> None:
        for number, argument in enumerate(arguments):
            self.emit("store", self.fetch(argument, "r0"), "sp", -1 - number)
        for name in saved:
            self.memory("store", self.registers[name], name)
        self.emit("call", callee)
        for name in saved:
            self.memory("load", self.registers[name], name)

    def compute(self, kind: str, result: str, a: Any, b: Any) -> None:
        left, right = self.fetch(a, "r0"), self.fetch(b, "r1")
        if kind in _ARITHMETIC:
            self.emit(_ARITHMETIC[kind], result, left, right)
        elif kind == "%":
            self.out += [["div", "r0", left, right], ["mul", "r0", "r0", right]]
            self.emit("sub", result, self.fetch(a, "r1"), "r0")
        else:
            test, swapped = _TESTS[kind]
            self.emit("seq" if test in ("beq", "bne") else "slt", result, *[left, right][:: -1 if swapped else 1])
            if test in ("bne", "bge"):
                self.out += [["li", "r1", 0], ["seq", result, result, "r1"]]
