"""Runs a problem's asserts in a process of their own. The host sends this file as source, after relay.py.

A solver's code never comes here: the function under test is a stand-in that gives its recorded answers.
"""

import ast
import contextlib
import random
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparring.protocols.evolve.relay import Answer, Function, answer, enact, packed, unpacked

Site = tuple[int, int]


class _Unanswered(BaseException):
    """The asserts made a call that the solver has yet to answer."""


class _Equalities(ast.NodeTransformer):
    """Turns `a == b` into a call, which can tell True from 1."""

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if [type(operator) for operator in node.ops] != [ast.Eq]:
            return node
        arguments = [node.left, node.comparators[0], ast.Constant(node.lineno), ast.Constant(node.col_offset)]
        return ast.copy_location(ast.Call(ast.Name("__equal__", ast.Load()), arguments, []), node)


def _same_truths(a: Any, b: Any) -> bool:
    """Whether two equal values have their bools in the same places."""
    if isinstance(a, dict) and isinstance(b, dict):
        return _same_truths(set(a), set(b)) and all(_same_truths(a[key], b[key]) for key in a)
    if isinstance(a, set | frozenset) and isinstance(b, set | frozenset):
        twins = {item: item for item in b}
        return all(_same_truths(item, twins[item]) for item in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return all(map(_same_truths, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def _module(solution: str) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "reference"}
    exec(compile(solution, "<solution>", "exec"), names)
    return names


def _run(solution: str, entry: str, asserts: str, reply: Callable[[Any], Answer], excuse: Function) -> None:
    def equal(a: Any, b: Any, line: int, column: int) -> Any:
        return a == b and (_same_truths(a, b) or excuse((line, column)))

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        return enact(reply(packed((arguments, keywords))), [*arguments, *keywords.values()], names)

    random.seed(0)
    names = _module(solution) | {entry: stand_in, "__equal__": equal}
    tree = ast.fix_missing_locations(_Equalities().visit(ast.parse(asserts)))
    exec(compile(tree, "<asserts>", "exec"), names)


def _record(solution: str, entry: str, asserts: str) -> dict[str, Any]:
    """The calls that the asserts make, and where the reference raises, changes arguments or mixes bools and numbers."""
    reference, calls, raised, changed, loose = _module(solution)[entry], {}, set(), set(), set()

    def reply(call: Any) -> Answer:
        key, state = repr(call), random.getstate()
        ending, _, after = answered = answer(reference, call, may_raise=True)
        random.setstate(state)
        calls[key] = call
        if ending == "raised":
            raised.add(key)
        if after:
            changed.add(key)
        return answered

    def excuse(site: Site) -> bool:
        loose.add(site)
        return True

    _run(solution, entry, asserts, reply, excuse)
    return {"calls": calls, "raised": raised, "in_place": bool(changed), "loose": loose}


def _replay(solution: str, entry: str, asserts: str, answers: dict[str, Answer], script: dict[str, Any]) -> Any:
    """Nothing if the asserts hold, or else a call that has no answer."""
    unanswered: dict[str, Any] = {}
    # The solver's process is not trusted to keep to this, and a StopIteration could end a test's loop early.
    assert all(key in script["raised"] for key, (ending, _, _) in answers.items() if ending == "raised")

    def reply(call: Any) -> Answer:
        if repr(call) not in answers:
            unanswered[repr(call)] = call
            raise _Unanswered
        return answers[repr(call)]

    def harmless(call: Any) -> Answer:
        ending, detail, after = reply(call)
        return ("returned", after[detail], None) if after and ending == "argument" else (ending, detail, None)

    # A test may work out what it expects from an argument, so a solver must not pass by changing that.
    meddled = not script["in_place"] and any(after for _, _, after in answers.values())
    try:
        for replier in (reply, harmless)[: 1 + meddled]:
            _run(solution, entry, asserts, replier, script["loose"].__contains__)
    except BaseException:
        if not unanswered:
            raise
    return unanswered


def _contrast(solution: str, entry: str, calls: dict[str, Any], answers: dict[str, Answer]) -> list[str]:
    """The first call that the solver answered otherwise than the reference, and both answers, as text."""

    def told(answered: Answer) -> str:
        ending, detail, after = answered
        if ending == "raised":
            return f"raises {detail[0][0]}"
        changed = f", and leaves its arguments as {[unpacked(each) for each in after]}" if after else ""
        return (f"its argument {detail + 1}" if ending == "argument" else repr(unpacked(detail))) + changed

    reference = _module(solution)[entry]
    for key, call in calls.items():
        expected, actual = told(answer(reference, call, may_raise=True)), told(answers[key])
        if expected != actual:
            arguments, keywords = unpacked(call)
            listed = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
            return [f"{entry}({', '.join(listed)})", expected, actual]
    return []


def _constant_passes(solution: str, entry: str, asserts: str) -> bool:
    """Whether it is enough to answer nothing, or always to give the reference's first answer."""
    script = _record(solution, entry, asserts)
    calls = [unpacked(call) for key, call in script["calls"].items() if key not in script["raised"]]
    first = [packed(_module(solution)[entry](*arguments, **keywords)) for arguments, keywords in calls[:1]]
    for constant in (None, *first):
        with contextlib.suppress(Exception):
            _run(solution, entry, asserts, _always(constant), script["loose"].__contains__)
            return True
    return False


def _always(constant: Any) -> Callable[[Any], Answer]:
    return lambda _: ("returned", constant, None)


def obey(order: str, *arguments: Any) -> Any:
    orders: dict[str, Function] = {
        "record": _record,
        "replay": _replay,
        "contrast": _contrast,
        "constant": _constant_passes,
    }
    return orders[order](*arguments)
