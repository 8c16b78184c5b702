"""Keeps a demonstration from failing the code that it follows: a call of `input()`, a wrong assert, a long example.

Nothing is run here. Code without a demonstration comes back as it was.
"""

import ast
import builtins
import re
import symtable
import sys
import warnings
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping

from sparring.grading.fences import NOT_PYTHON, parsed

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
_DEFINITIONS = _FUNCTIONS | ast.ClassDef
_READS = frozenset({"input", "open", "stdin", "argv", "parse_args"})
_SHOWS = frozenset({"assert", "print", "pprint", "stdout", "unittest", "pytest", "doctest", "testmod", "timeit"})
_ENDS = frozenset({"exit", "quit", "_exit", "SystemExit"})
_HARMLESS = vars(builtins).keys() - {"setattr", "next"}  # to their arguments
_SESSION = re.compile(r"^>>> ", re.MULTILINE)
_SEMICOLON = re.compile(rb"[ \t]*;[ \t]*")


def without_demo(source: str, function: str | None = None, *, importable: bool = False) -> str:
    """A module less the top-level statements that only try it out. `function` is the one that will be called.

    A statement that reads, prints, asserts or calls `function` is a demonstration, and so is one that uses its
    results. If it may also set something up, it still runs, and its errors are ignored. With `importable`, or with no
    `function`, other code may use any name of the module.
    """
    code = source if (tree := parsed(source)) else _SESSION.split(source, maxsplit=1)[0]
    if (tree := tree or parsed(code)) is None or not tree.body:
        return source
    try:
        module = _Module(tree, function, importable or function is None)
        edits = dict(module.edits())
        return _edited(code, edits | {each: _tried(each) for each in module.inputs_of(edits)})
    except NOT_PYTHON:
        return source


def script_without_demo(source: str) -> str:
    """A script less its asserts on fixed examples, such as `assert solve([1, 2]) == 3`, and a closing `input()`."""
    if (tree := parsed(source)) is None or not tree.body:
        return source
    defined, last = {each.name for each in tree.body if isinstance(each, _DEFINITIONS)}, tree.body[-1]
    edits: dict[ast.stmt, str] = {
        each: "pass" for each in ast.walk(tree) if isinstance(each, ast.Assert) and _is_example(each, defined)
    }
    match last.body[-1] if isinstance(last, ast.If) and _is_main_guard(last) else last:
        case ast.Expr(ast.Call(ast.Name("input"))) as pause:
            edits[pause] = "pass"
    return _edited(source, edits)


def _is_example(check: ast.Assert, defined: set[str]) -> bool:
    nodes = list(ast.walk(check.test))
    fixed = all(name in defined or (name in vars(builtins) and name not in _READS) for name in _names(nodes))
    tried = (each.func for each in nodes if isinstance(each, ast.Call) and each.args)
    return fixed and isinstance(check.test, ast.Compare) and not defined.isdisjoint(_names(tried))


class _Module:
    """Which statements demonstrate, and which of those the solution may need. In doubt, it needs them."""

    def __init__(self, tree: ast.Module, function: str | None, importable: bool) -> None:
        self.statements = [each for each in tree.body if not _is_main_guard(each)]
        self.function, self.importable = function, importable
        self.definitions = [each for each in self.statements if isinstance(each, _DEFINITIONS)]
        self.modules = {
            name for each in ast.walk(tree) if isinstance(each, ast.Import) for name in bound_names([*each.names])
        }
        self.functions = {each.name for each in self.definitions if isinstance(each, _FUNCTIONS)}
        self.uses = {each: _globals(each) for each in self.statements}
        self.changes = {each: self._changed(each) for each in self.statements}
        self.mentioned = set().union(*self.uses.values())
        self.needed = self._needed()
        self.users = defaultdict[str, list[str]](list)
        for each in self.definitions:
            for name in self.uses[each]:
                self.users[name].append(each.name)

    def edits(self) -> Iterator[tuple[ast.stmt, str]]:
        """Each statement of a demonstration, and what takes its place."""
        marks = {each: _marks(ast.walk(each)) for each in self.definitions}
        reading, showing = (
            _reached((each.name for each in marks if marks[each] & kind), self.users)
            for kind in (_READS, _SHOWS | _ENDS)
        )
        trying = _reached([self.function or ""], self.users)
        setters = [each.name for each in self.definitions if (self.changes[each] - {each.name}) & self.needed]
        # Whatever the function itself stores, it does not rest on a call that was made to show its result.
        setting, setting_aside = (_reached(setters, self.users, avoiding) for avoiding in (None, self.function))
        results: set[str] = set()
        defined = False
        for statement in self.statements:
            nodes = list(run_at_once(statement))
            own, bound = _marks(nodes), bound_names(nodes)
            called = _names(each.func for each in nodes if isinstance(each, ast.Call))
            called |= _names(nodes) & reading if isinstance(statement, ast.Expr) else set()  # as a thread's target
            shows = bool(own & (_READS | _SHOWS) or called & reading or (defined and own & _ENDS))
            shows |= bool(called & showing) and not isinstance(statement, ast.Assign | ast.AnnAssign | _DEFINITIONS)
            defined |= isinstance(statement, _DEFINITIONS) and self.function in (None, statement.name)
            if not (shows or called & trying or _names(nodes) & results or self._is_tool(statement, defined)):
                results -= bound
                continue
            # In `total = total([1, 2])`, the result hides what the solution needs.
            hides = self.function in called and any(name == self.function or name in vars(builtins) for name in bound)
            sets_up = self.changes[statement] & self.needed or called & (setting_aside if shows else setting)
            kept = not hides and (sets_up or (self.importable and self.changes[statement] and not shows))
            results |= {name for name in bound if name != self.function and name not in vars(builtins)}
            yield statement, _tried(statement) if kept else "pass"

    def inputs_of(self, demonstration: Container[ast.stmt]) -> Iterator[ast.stmt]:
        """The assignments that fetch a value for a demonstration and not for the solution, as `rows = load()` does."""
        wanted: set[str] = set()
        for statement in reversed(self.statements):
            changes = self.changes[statement]
            if statement in demonstration:
                wanted |= self.uses[statement]
            elif isinstance(statement, ast.Assign) and changes & wanted and not changes & self.needed:
                wanted |= self.uses[statement]
                if any(isinstance(node, ast.Call) for node in ast.walk(statement)):
                    yield statement

    def _is_tool(self, statement: ast.stmt, defined: bool) -> bool:
        """Whether it imports what is not there for a demonstration's sake: `pytest`, or the solution's own file."""
        if self.importable or not isinstance(statement, ast.Import | ast.ImportFrom):
            return False
        module = statement.names[0].name if isinstance(statement, ast.Import) else statement.module or ""
        names = self.changes[statement] - ({self.function} if defined else set())
        wanted = not names or (names & self.mentioned and not names & self.needed)
        return bool(wanted) and module.partition(".")[0] not in sys.stdlib_module_names

    def _needed(self) -> set[str]:
        """The names that the function uses, those that their values come from, and so on."""
        sources = defaultdict[str, list[str]](list)
        for number, statement in enumerate(self.statements):
            sources[str(number)] = [*self.uses[statement], *self.changes[statement]]
            for name in self.changes[statement]:
                sources[name].append(str(number))
        offered = [each.name for each in self.definitions if self.importable]
        return _reached([self.function or "", *offered], sources)

    def _changed(self, statement: ast.stmt) -> set[str]:
        """The global names that it binds, or whose values it may alter, now or when it is called."""
        altered: list[ast.expr] = []
        declared: set[str] = set()
        for node in ast.walk(statement):
            match node:
                case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
                    altered.append(node)
                case ast.Assign(value=value) if node is statement:  # another name for the same value
                    altered.append(value)
                case ast.Global(names):
                    declared.update(names)
                case ast.Call(ast.Name(name)) if name == self.function or name in _HARMLESS:
                    pass
                case ast.Call(callee, arguments, keywords):
                    altered += [*arguments, *(keyword.value for keyword in keywords)]
                    if isinstance(callee, ast.Attribute) and not _names([_base(callee)]) & self.modules:
                        altered.append(callee)
        bound, uses = bound_names(run_at_once(statement)), self.uses[statement]
        # To pass a function on does not alter it. To set one of its attributes does.
        changed = _names(_base(each) for each in altered if not _names([each]) & self.functions) & uses
        # In `for row in table: row.sort()`, what is altered comes from another name.
        return bound | declared | (uses - vars(builtins).keys() - self.functions if changed & bound else changed)


def _reached(starts: Iterable[str], edges: Mapping[str, list[str]], avoiding: str | None = None) -> set[str]:
    pending, reached = list(starts), set[str]()
    while pending:
        if (name := pending.pop()) not in reached and name != avoiding:
            reached.add(name)
            pending += edges.get(name, ())
    return reached


def run_at_once(statement: ast.stmt) -> Iterator[ast.AST]:
    """The parts of a statement, less the bodies of its functions and classes."""
    pending: list[ast.AST] = [statement]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, _DEFINITIONS):
            pending += [*node.decorator_list, *(node.bases if isinstance(node, ast.ClassDef) else ())]
        elif not isinstance(node, ast.Lambda):
            pending += ast.iter_child_nodes(node)


def _globals(statement: ast.stmt) -> set[str]:
    """The names of the module that a statement mentions, in any scope."""
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(ast.unparse(statement), "<code>", "exec")]
    names = set()
    while tables:
        table = tables.pop()
        tables += table.get_children()
        names |= {each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced()}
    return names


def _marks(nodes: Iterable[ast.AST]) -> set[str]:
    """The words by which statements are known to read, to show or to end the program."""
    found = set()
    for node in nodes:
        match node:
            case ast.Assert() | ast.Raise(ast.Name("AssertionError") | ast.Call(ast.Name("AssertionError"))):
                found.add("assert")
            case ast.Attribute(ast.Name("sys" | "os"), name) | ast.Attribute(attr="parse_args" as name):
                found.add(name)
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name))) | ast.Raise(ast.Name(name)):
                found.add(name)
    return found


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that these nodes define, import or assign to."""
    names = set()
    for node in nodes:
        if isinstance(node, _DEFINITIONS):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
    return names


def _base(value: ast.expr) -> ast.expr:
    """The `table` of `table[1].rows`."""
    while isinstance(value, ast.Attribute | ast.Subscript):
        value = value.value
    return value


def _is_main_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), orelse=[]):
            return True
    return False


def _tried(statement: ast.stmt) -> str:
    ignoring = ast.ExceptHandler(ast.Name("BaseException"), None, [ast.Pass()])
    return ast.unparse(ast.Try([statement], [ignoring], [], []))


def _edited(source: str, edits: Mapping[ast.stmt, str]) -> str:
    """The source with these statements replaced. Lines keep their numbers where they can, for error messages."""
    if not edits:
        return source
    text = re.sub(r"\r\n?", "\n", source).encode()  # a tree counts columns in bytes
    starts = [0, *(each.end() for each in re.finditer(b"\n", text))]
    pieces, position = [], 0
    for statement, new in sorted(edits.items(), key=lambda each: (each[0].lineno, each[0].col_offset)):
        decorators = statement.decorator_list if isinstance(statement, _DEFINITIONS) else []
        start = starts[decorators[0].lineno - 1] if decorators else starts[statement.lineno - 1] + statement.col_offset
        end = starts[(statement.end_lineno or 0) - 1] + (statement.end_col_offset or 0)
        before, lines = text[position:start], text.count(b"\n", start, end)
        semicolon = _SEMICOLON.match(text, end)
        if new != "pass":  # a `try` needs lines of its own
            end = semicolon.end() if semicolon else end
            before, new = before.rstrip(b" \t") + b"\n" * bool(statement.col_offset), new + "\n" * bool(semicolon)
        pieces += [before, new.encode(), b"" if semicolon else b"\n" * (lines - new.count("\n"))]
        position = end
    return b"".join([*pieces, text[position:]]).decode()
