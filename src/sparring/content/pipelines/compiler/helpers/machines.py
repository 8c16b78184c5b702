"""The two machines that run a compiler's output. They trust nothing about it."""

import reprlib
from collections.abc import Callable, Iterator
from typing import Any

from interpreter import OPERATORS, wrap  # type: ignore[import-not-found]

Run = Callable[[list[int]], tuple[list[int], int]]  # from the input to what is printed and the instructions executed
_LONGEST, _STEPS, _WORDS = 20_000, 100_000, 16_384
_REGISTERS = ("r0", "r1", "r2", "r3", "r4", "r5", "sp")
_OPERANDS: dict[str, Callable[[Any], bool]] = {
    "name": lambda x: isinstance(x, str),
    "label": lambda x: isinstance(x, str),
    "value": lambda x: isinstance(x, str) or (type(x) is int and -(2**31) <= x < 2**31),
    "values": lambda x: isinstance(x, list) and all(map(_OPERANDS["value"], x)),
    "register": lambda x: x in _REGISTERS,
    "immediate": lambda x: type(x) is int and -(2**15) <= x < 2**15,
}
_IR = {
    **dict.fromkeys(OPERATORS, "name value value"),
    **{"copy": "name value", "input": "name", "print": "value", "call": "name name values", "return": "value"},
    **{"label": "name", "jump": "label", "branch": "value label label"},
}
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/", "slt": "<", "seq": "=="}
_BRANCHES = {"beq": "==", "bne": "!=", "blt": "<", "bge": ">="}
_MACHINE = {
    **dict.fromkeys(_ARITHMETIC, "register register register"),
    **dict.fromkeys(_BRANCHES, "register register label"),
    **dict.fromkeys(("addi", "load", "store"), "register register immediate"),
    **dict.fromkeys(("li", "lui"), "register immediate"),
    **dict.fromkeys(("beqz", "bnez"), "register label"),
    **{
        "read": "register",
        "write": "register",
        "label": "name",
        "jump": "label",
        "call": "label",
        "ret": "",
        "halt": "",
    },
}


class Rejected(Exception):
    """The code is malformed, or went wrong. The message is for its author."""


def executed(load: Callable[[Any], Run], output: Any, runs: list[dict[str, list[int]]]) -> int:
    """The instructions that all the runs take. Raises Rejected unless each prints what it should."""
    run, total = load(output), 0
    for case in runs:
        try:
            printed, steps = run(case["input"])
        except Rejected as error:
            raise Rejected(f"On the input {case['input']}, {error}.") from None
        if printed != case["output"]:
            raise Rejected(f"On the input {case['input']}, it printed {printed[:200]}, not {case['output']}.")
        total += steps
    return total


def verdict(load: Callable[[Any], Run], output: Any, expected: Any, grade: Callable[[int], tuple[float, str]]) -> Any:
    """A test's score and note. `grade` scores code that behaves, by the instructions that it executes."""
    if "error" in expected:
        return output == expected, f"Expected {expected}, but got {reprlib.repr(output)}."
    try:
        return grade(executed(load, output, expected["runs"]))
    except Rejected as error:
        return 0, str(error)


def _assembled(code: Any, shapes: dict[str, str]) -> list[list[Any]]:
    """Checked instructions, without labels and with indexes in place of their names."""
    if not isinstance(code, list) or len(code) > _LONGEST:
        raise Rejected(f"Expected a list of at most {_LONGEST:,} instructions, but got {reprlib.repr(code)}.")
    places: dict[str, int] = {}
    kept: list[list[Any]] = []
    for line in code:
        if not (isinstance(line, list) and line and isinstance(line[0], str) and line[0] in shapes):
            raise Rejected(f"{reprlib.repr(line)} is no instruction.")
        kinds = shapes[line[0]].split()
        if len(kinds) != len(line) - 1 or not all(_OPERANDS[k](x) for k, x in zip(kinds, line[1:], strict=True)):
            raise Rejected(f"{reprlib.repr(line)} is malformed. Its operands must be: {', '.join(kinds) or 'none'}.")
        if line[0] != "label":
            kept.append([*line])
        elif line[1] in places:
            raise Rejected(f"The label {reprlib.repr(line[1])} is defined twice.")
        else:
            places[line[1]] = len(kept)
    for line in kept:
        for index, kind in enumerate(shapes[line[0]].split(), 1):
            if kind == "label" and line[index] not in places:
                raise Rejected(f"The label {reprlib.repr(line[index])} is not defined.")
            line[index] = places[line[index]] if kind == "label" else line[index]
    return [*kept, ["end"]]


def _steps() -> Iterator[int]:
    yield from range(1, _STEPS + 1)
    raise Rejected(f"it did not stop within {_STEPS:,} instructions")


class _Frame(dict[Any, int]):
    """A call's variables. An integer stands for itself."""

    def __missing__(self, operand: Any) -> int:
        if isinstance(operand, int):
            return operand
        raise Rejected(f"it read the variable {reprlib.repr(operand)} before setting it")


def load_ir(program: Any) -> Run:
    if not isinstance(program, list) or not all(map(_is_function, program)):
        raise Rejected(f"Expected a list of dicts with name, params and code, but got {reprlib.repr(program)}.")
    if sum(len(function["code"]) for function in program) > _LONGEST:
        raise Rejected(f"The program has more than {_LONGEST:,} instructions.")
    functions = {function["name"]: (function["params"], _assembled(function["code"], _IR)) for function in program}
    calls = [line for _, code in functions.values() for line in code if line[0] == "call"]
    for _, _, name, arguments in [["call", "", "main", []], *calls]:
        if name not in functions or len(functions[name][0]) != len(arguments):
            raise Rejected(f"There is no function {reprlib.repr(name)} with {len(arguments)} parameters.")
    return lambda inputs: _run_ir(functions, iter(inputs))


def _is_function(value: Any) -> bool:
    shaped = isinstance(value, dict) and isinstance(value.get("code"), list) and isinstance(value.get("params"), list)
    return shaped and all(isinstance(name, str) for name in [value.get("name"), *value["params"]])


def _run_ir(functions: dict[str, Any], inputs: Iterator[int]) -> tuple[list[int], int]:
    code, place, frame, steps = functions["main"][1], 0, _Frame(), _steps()
    callers: list[tuple[Any, int, _Frame]] = []
    printed: list[int] = []
    while True:
        count, line = next(steps), code[place]
        kind, place = line[0], place + 1
        if kind in OPERATORS:
            frame[line[1]] = wrap(OPERATORS[kind](frame[line[2]], frame[line[3]]))
        elif kind == "branch":
            place = line[2] if frame[line[1]] else line[3]
        elif kind == "copy":
            frame[line[1]] = frame[line[2]]
        elif kind == "jump":
            place = line[1]
        elif kind == "print":
            printed.append(frame[line[1]])
        elif kind == "input":
            frame[line[1]] = next(inputs, 0)
        elif kind == "call":
            callers.append((code, place, frame))
            params, code = functions[line[2]]
            place, frame = 0, _Frame(zip(params, map(frame.__getitem__, line[3]), strict=True))
        elif kind == "return":
            value = frame[line[1]]
            if not callers:
                return printed, count
            code, place, frame = callers.pop()
            frame[code[place - 1][1]] = value
        else:
            raise Rejected("it ran past the end of a function")


def load_machine(program: Any) -> Run:
    code = _assembled(program, _MACHINE)
    return lambda inputs: _run_machine(code, iter(inputs))


def _run_machine(code: list[list[Any]], inputs: Iterator[int]) -> tuple[list[int], int]:
    held, memory, place, steps = dict.fromkeys(_REGISTERS, 0) | {"sp": _WORDS}, [0] * _WORDS, 0, _steps()
    returns: list[int] = []
    printed: list[int] = []
    while True:
        count, line = next(steps), code[place]
        kind, place = line[0], place + 1
        if kind in _ARITHMETIC:
            held[line[1]] = wrap(OPERATORS[_ARITHMETIC[kind]](held[line[2]], held[line[3]]))
        elif kind in ("load", "store"):
            if not 0 <= (address := held[line[2]] + line[3]) < _WORDS:
                raise Rejected(f"{line} used the address {address}, which is outside the memory")
            if kind == "load":
                held[line[1]] = memory[address]
            else:
                memory[address] = held[line[1]]
        elif kind in ("li", "lui"):
            held[line[1]] = line[2] if kind == "li" else line[2] * 2**16
        elif kind == "addi":
            held[line[1]] = wrap(held[line[2]] + line[3])
        elif kind in _BRANCHES:
            place = line[3] if OPERATORS[_BRANCHES[kind]](held[line[1]], held[line[2]]) else place
        elif kind in ("beqz", "bnez"):
            place = line[2] if (held[line[1]] == 0) == (kind == "beqz") else place
        elif kind in ("jump", "call"):
            returns += [place] * (kind == "call")
            place = line[1]
        elif kind == "ret" and returns:
            place = returns.pop()
        elif kind == "read":
            held[line[1]] = next(inputs, 0)
        elif kind == "write":
            printed.append(held[line[1]])
        elif kind == "halt":
            return printed, count
        else:
            raise Rejected("it met ret with no call to return to" if kind == "ret" else "it ran past the end")
