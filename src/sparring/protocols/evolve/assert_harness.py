"""Runs a problem's asserts in a process of their own. The host sends this file as source.

A solver's code never comes here: the function under test is a stand-in that gives its recorded answers.
"""

import ast
import contextlib
import copy
import random
from collections.abc import Callable
from typing import Any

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


def _run(solution: str, entry: str, asserts: str, stand_in: Callable[..., Any], excuse: Callable[[Site], Any]) -> None:
    def equal(a: Any, b: Any, line: int, column: int) -> Any:
        return a == b and (_same_truths(a, b) or excuse((line, column)))

    names = _module(solution) | {entry: stand_in, "__equal__": equal}
    tree = ast.fix_missing_locations(_Equalities().visit(ast.parse(asserts)))
    exec(compile(tree, "<asserts>", "exec"), names)


def _record(solution: str, entry: str, asserts: str) -> dict[str, Any]:
    """The calls that the asserts make of the reference, what it raises, and where it mixes bools and numbers."""
    reference, calls, raised, loose = _module(solution)[entry], {}, {}, set()

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        key, state = repr((arguments, keywords)), random.getstate()
        calls[key] = copy.deepcopy((arguments, keywords))
        try:
            return reference(*arguments, **keywords)
        except Exception as error:
            raised[key] = type(error).__name__
            raise
        finally:
            random.setstate(state)

    def excuse(site: Site) -> bool:
        loose.add(site)
        return True

    _run(solution, entry, asserts, stand_in, excuse)
    return {"calls": calls, "raised": raised, "loose": loose}


def _replay(solution: str, entry: str, asserts: str, answers: dict[str, Any], script: dict[str, Any]) -> Any:
    """Nothing if the asserts hold, or else the first call that has no answer."""

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        key = repr((arguments, keywords))
        if key in script["raised"]:  # the host has seen the solver raise the same
            return _module(solution)[entry](*arguments, **keywords)
        if key not in answers:
            raise _Unanswered({key: (arguments, keywords)})
        return copy.deepcopy(answers[key])

    try:
        _run(solution, entry, asserts, stand_in, script["loose"].__contains__)
    except _Unanswered as unanswered:
        return unanswered.args[0]
    return None


def _constant_passes(solution: str, entry: str, asserts: str) -> bool:
    """Whether it is enough to answer nothing, or always to give the reference's first answer."""
    script = _record(solution, entry, asserts)
    calls = [call for key, call in script["calls"].items() if key not in script["raised"]]
    first = [_module(solution)[entry](*arguments, **keywords) for arguments, keywords in calls[:1]]
    for answer in (None, *first):
        random.seed(0)
        with contextlib.suppress(Exception):
            _run(solution, entry, asserts, _always(answer), script["loose"].__contains__)
            return True
    return False


def _always(answer: Any) -> Callable[..., Any]:
    return lambda *_, **__: copy.deepcopy(answer)


def obey(order: str, *arguments: Any) -> Any:
    orders: dict[str, Callable[..., Any]] = {"record": _record, "replay": _replay, "constant": _constant_passes}
    return orders[order](*arguments)
