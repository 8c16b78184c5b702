"""Tells a new question from one that the answerer has already met.

A repeat has the same answer, and asks the same thing whatever is put before or after it. One template with other
data is a new question, even where its answer happens to be the same.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from sparring.grading.fences import parsing
from sparring.grading.values import number
from sparring.protocols.probe.guessing import holds_answer, options
from sparring.protocols.probe.questions import tokens
from sparring.protocols.probe.records import Round
from sparring.steps.questions import Question
from sparring.text import visible

_LABEL = re.compile(
    r"(?:\b(?:question|q|round|take|try|attempt|puzzle|problem|item|task|version|variant)|#|^\W?)"
    r" ?#?\d{1,9}(?: of \d{1,9})?(?=[:)\]]|\.(?!\d)|$)",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"""(?<=[?!:;\n]) | (?<=\.)(?!\d)
    # An opening may run into the question itself. These words begin a question wherever they stand,
    | (?=\b(?:what|which|who|how|compute|calculate|evaluate|solve|find|give|name|spell|tell)\b)
    # and these do after a comma or a dash, as a figure does.
    | (?:, | \ [-\u2013] | \u2014)\ ?(?=(?:is|are|was|were|do|does|did|can|when|where|why|count|list|sort)\b)
    # Capitalised, they need no mark before them.
    | (?<=\ )(?-i:(?=(?:Is|Are|Was|Were|Do|Does|Did|Can|When|Where|Why|Count|List|Sort)\b))
    | (?<=[a-z]{2})(?:, | \ [-\u2013] | \ ?\u2014)\ (?=\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_FORM = {"answer", "reply", "respond", "only", "alone", "integer", "def", "import"}
_SYNONYMS = {"true": "yes", "false": "no"}
_SHORTEST_CLAUSE, _LONG_RUN, _REWORDED = 3, 6, 0.8


class _Clause(NamedTuple):
    tokens: tuple[str, ...]
    asks: bool

    @property
    def figures(self) -> Counter[str]:
        return Counter(token for token in self.tokens if token[0].isdigit())

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(token for token in self.tokens if not token[0].isdigit())

    @property
    def has_substance(self) -> bool:
        """False for a clause that many questions share, such as one on the form of the answer."""
        about_form = not self.asks and not self.figures and not _ABOUT_FORM.isdisjoint(self.tokens)
        return len(self.tokens) >= _SHORTEST_CLAUSE and not about_form


class _Parts:
    """What is compared of a question. Most of it is needed only where two answers are the same."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.text = visible(_pruned(question.question) if question.kind == "puzzle" else question.question)
        self.whole = (*(tokens(self.text) or [question.question]), self.program if question.shown else "")
        self.answer = _answer(question.answer)

    @cached_property
    def program(self) -> str:
        return _pruned(self.question.verification) if self.question.kind == "computed" else ""

    @cached_property
    def few_answers(self) -> bool:
        """Then two questions often have the same answer by chance."""
        return options(self.question) is not None

    @cached_property
    def clauses(self) -> set[_Clause]:
        pieces = _CLAUSE_END.split(_LABEL.sub(" ", self.text))
        return {_Clause(tuple(found), piece.endswith("?")) for piece in pieces if (found := tokens(piece))}

    @cached_property
    def words(self) -> set[str]:
        """Those of the clauses that have substance, or else of all."""
        clauses = {clause for clause in self.clauses if clause.has_substance or clause.figures} or self.clauses
        return {token for clause in clauses for token in clause.tokens}

    @cached_property
    def runs(self) -> set[tuple[str, ...]]:
        """Each clause of substance, and each long run of tokens in one."""
        clauses = [clause.tokens for clause in self.clauses if clause.has_substance]
        return {each[at : at + _LONG_RUN] for each in clauses for at in range(max(1, len(each) - _LONG_RUN + 1))}

    @cached_property
    def data(self) -> Counter[str]:
        """The tokens that the verification or the predicate uses. Padding is not among them."""
        if source := self.text if self.question.kind == "puzzle" else self.program:
            with parsing():
                nodes = ast.walk(ast.parse(source))
                return Counter(tokens(" ".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))))
        prose = self.question.verification if self.question.kind == "judged" and self.few_answers else ""
        return Counter({token for token in tokens(prose) if token[0].isdigit() or len(token) > 3})

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(tokens(_LABEL.sub(" ", self.text)))


_parts = lru_cache(maxsize=4096)(_Parts)


class Met:
    """The questions that an answerer has met. They are filed by answer, so that few pairs need comparing."""

    def __init__(self) -> None:
        self._filed: dict[Hashable, list[tuple[int, _Parts, bool, str]]] = defaultdict(list)
        self._count = 0

    def add(self, round_: Round, place: str) -> None:
        """A question that was rejected was never put, so it may be mended and asked again."""
        if round_.question and round_.attempt:
            parts, self._count = _parts(round_.question), self._count + 1
            # Where no judge solved it, its author could score again and again with the answer that it always guesses.
            on_own_word = round_.question.kind == "puzzle" or bool(round_.checks and round_.checks.own)
            for key in (parts.whole, *parts.answer):
                self._filed[key].append((self._count, parts, round_.status == "hit" and on_own_word, place))

    def place_of(self, question: Question) -> str | None:
        """Where the answerer first met this question, if it did."""
        parts = _parts(question)
        for _, earlier, spent, place in sorted({e for key in (parts.whole, *parts.answer) for e in self._filed[key]}):
            if _alike(parts, earlier) or (spent and parts.answer == earlier.answer):
                return place
        return None


def repeated(question: Question, earlier: Iterable[Round]) -> str | None:
    """The round of this match in which the answerer already met the question."""
    met = Met()
    for round_ in earlier:
        met.add(round_, f"round {round_.number}")
    return met.place_of(question)


def without_repeats(rounds: Sequence[Round], met: Met, matchup: int) -> list[Round]:
    """A match's rounds as they count, without the questions that the answerer `met` before. They join `met`.

    Matches are played at the same time, so a question from an earlier one can only be found afterwards.
    """
    counted = []
    for each in rounds:
        place = met.place_of(each.question) if each.question and each.attempt else None
        counted.append(Round(each.number, each.call, "repeat", place, each.question, each.review) if place else each)
    for each in rounds:
        met.add(each, f"matchup {matchup}, round {each.number}")
    return counted


def same_name(first: str, second: str) -> bool:
    """Whether two answers have the same numbers or, having none, one has all the words of the other."""
    return _overlap(_answer(first), _answer(second))


def _overlap(first: frozenset[Hashable], second: frozenset[Hashable]) -> bool:
    return first <= second or second <= first


def _answer(text: str) -> frozenset[Hashable]:
    written, value = tokens(text), number(text)
    if figures := (value,) if value is not None else tuple(number(token) for token in written if token[0].isdigit()):
        return frozenset([figures])
    return frozenset({_SYNONYMS.get(token, token) for token in written if token != "the"} or [text])


def _pruned(source: str) -> str:
    """A program without its comments, its loose strings and the assignments that nothing reads."""
    with parsing():
        tree = ast.parse(source)
        read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef):
                node.body = [line for line in node.body if not _is_idle(line, read)]
        return ast.unparse(tree)
    return source


def _is_idle(line: ast.stmt, read: set[str]) -> bool:
    if isinstance(line, ast.Assign):
        return all(isinstance(target, ast.Name) and target.id not in read for target in line.targets)
    return isinstance(line, ast.Pass) or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))


def _alike(first: _Parts, second: _Parts) -> bool:
    if first.whole == second.whole:
        return True
    if not _overlap(first.answer, second.answer):
        return False
    if first.program and first.program == second.program and not holds_answer(first.program, first.question):
        return True
    few = first.few_answers and second.few_answers
    if _uses_other_data(first, second) or _uses_other_data(second, first) or _has_other_figures(first, second, few):
        return False
    return _shares_core(first, second, few) or _is_reworded(first, second, few)


def _uses_other_data(first: _Parts, second: _Parts) -> bool:
    """Whether the first's verification uses something that only the first question gives."""
    given = first.data - second.data
    return bool(given if first.question.shown else given & (first.counts - second.counts))


def _has_other_figures(first: _Parts, second: _Parts, few: bool) -> bool:
    """Whether the figures that differ belong to the questions, and not to their padding."""
    shared = first.clauses & second.clauses
    own = first.clauses - shared, second.clauses - shared
    if not any(clause.asks and clause.has_substance for clause in shared):
        a, b = (_figures(clause for clause in each if clause.asks) for each in own)
        if (a != b) if few else (a - b and b - a):
            return True
    wordings = {clause.wording for clause in own[0]} & {clause.wording for clause in own[1]}
    a, b = (_figures(clause for clause in each if clause.wording in wordings) for each in own)
    # One figure cannot change and leave a rare answer as it was, but two can make up for each other.
    return a != b if few else (a - b).total() > 1 and not _figures(shared) and number(first.question.answer) is not None


def _figures(clauses: Iterable[_Clause]) -> Counter[str]:
    return Counter(figure for clause in clauses for figure in clause.figures.elements())


def _shares_core(first: _Parts, second: _Parts, few: bool) -> bool:
    if not few:
        return not first.runs.isdisjoint(second.runs)
    both_ask = all(any(clause.asks for clause in each.clauses) for each in (first, second))
    return any(clause.has_substance and (clause.asks or not both_ask) for clause in first.clauses & second.clauses)


def _is_reworded(first: _Parts, second: _Parts, few: bool) -> bool:
    """Reordering a question keeps its words and its figures. Where answers are few, one word can make it another."""
    short, long = sorted((first.words, second.words), key=len)
    lost = short - long
    kept = len(short) - len(lost) >= (1 if few else _REWORDED) * len(short) > 0
    return kept and not any(token[0].isdigit() for token in lost)
