"""Reads and evaluates a mathematical expression. The text is parsed here, and never given to `eval`.

Two expressions with variables are equal if they have the same value at each of a fixed set of points.
"""

import functools
import operator
import re
from collections.abc import Callable, Iterator
from fractions import Fraction

from sparring.grading.arithmetic import Value, apply, combine, constant, equal, factorial, floor, is_real, power
from sparring.grading.notation import FUNCTIONS
from sparring.grading.numerals import FIGURES, value_of
from sparring.text import derive_seed

NAMES = f"{FUNCTIONS}|abs|floor|ceil|factorial|pi"
_MOST_TOKENS, _DEEPEST, _POINTS = 300, 40, 16
_LETTER = "[A-Za-z\u0391-\u03c9]"
_FIGURES = re.compile(FIGURES, re.ASCII)
_TOKEN = re.compile(rf"{FIGURES}|\\[a-z]+|{NAMES}|{_LETTER}(?:_(?:\w|\{{\w+\}})\d*)?|\S", re.ASCII)
_VARIABLE = re.compile(rf"(?![eiπ]$){_LETTER}(?:_.+)?")
_WORD = re.compile("[A-Za-z]{5}")  # too long for a product of variables
_COMMAND = re.compile(rf"\\[a-z]+|{NAMES}")
# As Python and SymPy print the imaginary unit. Beside other variables, these letters are variables too.
_IMAGINARY = re.compile(r"(?<=\d)j\b|(?<![A-Za-z])(?!^I$)I(?![\w(])")
_CLOSING = {"(": ")", "[": "]", "{": "}", "|": "|", "⌊": "⌋", "⌈": "⌉"}
_FUNCTION = re.compile(f"{FUNCTIONS}|abs|floor|ceil|factorial")
_ENCLOSING: dict[str, Callable[[Value], Value]] = {
    **dict.fromkeys(("|", "abs"), abs),
    **dict.fromkeys(("⌊", "floor"), floor),
    **dict.fromkeys(("⌈", "ceil"), lambda value: -floor(-value)),
    "factorial": factorial,
}
Point = Callable[[str], Fraction]


class _Parser:
    """Evaluates tokens by recursive descent. Raises `ValueError` where they are no expression."""

    def __init__(self, tokens: tuple[str, ...], point: Point) -> None:
        self.tokens, self.point, self.depth, self.in_bars = list(reversed(tokens)), point, 0, False

    @property
    def next(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def take(self, *wanted: str) -> str:
        """Consume the next token and return it, if it is one of these."""
        return self.tokens.pop() if self.next in wanted else ""

    def sum(self) -> Value:
        value = self.product()
        while sign := self.take("+", "-"):
            value = combine(operator.add if sign == "+" else operator.sub, value, self.product())
        return value

    def product(self) -> Value:
        value = self.signed()
        while (sign := self.take("*", "/")) or self.at_factor():
            value = combine(operator.truediv if sign == "/" else operator.mul, value, self.signed())
        return value

    def at_factor(self) -> bool:
        """Whether a factor follows with no sign before it. A figure never does: `x2` and `3 4` are no products."""
        opens = self.next in ("(", "[", "{", "⌊", "⌈", "√", "\\frac", "\\binom") or self.next[:1].isalpha()
        return opens or (self.next == "|" and not self.in_bars)

    def signed(self) -> Value:
        self.depth += 1
        sign, value = self.take("+", "-"), self.atom()
        if self.take("!"):
            value = factorial(value)
        if self.take("^"):
            value = power(value, self.signed())
        if self.take("°"):
            value = combine(operator.mul, value, constant("π") / 180)
        self.depth -= 1
        return -value if sign == "-" else value

    def atom(self) -> Value:
        if not self.tokens or self.depth > _DEEPEST:
            raise ValueError
        token = self.tokens.pop()
        if (figures := _FIGURES.fullmatch(token)) and (value := value_of(figures)) is not None:
            return value
        if token in _CLOSING:
            return self.enclosed(token)
        if token in ("π", "pi", "e", "i"):
            return constant(token.replace("pi", "π"))
        if token in ("√", "\\frac", "\\binom"):
            self.depth += 1
            value = self.root() if token == "√" else self.fraction(token)
            self.depth -= 1
            return value
        if _FUNCTION.fullmatch(token):
            return self.function(token)
        if not _VARIABLE.fullmatch(token):
            raise ValueError
        # In f(x + 1) and I(0), the letter is an unknown function and no factor. Any curve will stand for it.
        if self.next == "(" and (token in ("f", "g", "O", "P", "Θ", "Ω") or self.tokens[-3:-2] == [")"]):
            return combine(operator.add, power(self.atom(), Fraction(3)), self.point(f"{token}()"))
        return self.point(token)

    def enclosed(self, opening: str) -> Value:
        outside, self.in_bars = self.in_bars, opening == "|"
        value, self.in_bars = self.sum(), outside
        if not self.take(_CLOSING[opening]):
            raise ValueError
        return _ENCLOSING[opening](value) if opening in _ENCLOSING else value

    def root(self) -> Value:
        degree = self.atom() if self.next == "[" else Fraction(2)
        radicand = -self.atom() if self.take("-") else self.atom()
        return power(radicand, combine(operator.truediv, Fraction(1), degree))

    def fraction(self, command: str) -> Value:
        if len(self.next) == 2 and self.next.isdecimal():  # \frac12
            self.tokens += reversed(self.tokens.pop())
        top, bottom = self.atom(), self.atom()
        if command == "\\binom":
            rest = factorial(combine(operator.sub, top, bottom))
            top, bottom = factorial(top), factorial(bottom) * rest
        return combine(operator.truediv, top, bottom)

    def function(self, name: str) -> Value:
        base = self.atom() if name == "log" and self.take("_") else None
        exponent = self.signed() if self.take("^") else Fraction(1)
        if exponent == -1 and name in ("sin", "cos", "tan"):
            name, exponent = f"a{name}", Fraction(1)
        if self.next in ("(", "{", "["):
            self.depth += 1
            value = self.atom()
            self.depth -= 1
        else:  # sin 2x cos x is sin(2x) cos(x)
            value = self.signed()
            while self.next[:1].isalpha() and not _FUNCTION.fullmatch(self.next):
                value = combine(operator.mul, value, self.signed())
        if name in _ENCLOSING:
            value = _ENCLOSING[name](value)
        else:
            value = apply(name.replace("arc", "a").replace("log", "ln"), value)
        value = value if base is None else combine(operator.truediv, value, apply("ln", base))
        return value if exponent == 1 else power(value, exponent)


@functools.lru_cache(256)
def _tokens(text: str) -> tuple[str, ...]:
    """Empty for a text that has words, or is too long."""
    imaginary = _IMAGINARY.sub("i", text)
    if imaginary != text and not re.search(r"(?![eiπ])" + _LETTER, _COMMAND.sub("", imaginary)):
        text = imaginary
    tokens = tuple(re.sub(r"(?<=_)\{(.*)\}", r"\1", found[0]) for found in _TOKEN.finditer(text))
    return () if len(tokens) > _MOST_TOKENS or _WORD.search(_COMMAND.sub(" ", text)) else tokens


def variables(text: str) -> set[str]:
    return set(filter(_VARIABLE.fullmatch, _tokens(text)))


@functools.lru_cache(1024)
def _value_at(text: str, point: int, whole: bool) -> Value | None:
    parser = _Parser(_tokens(text), functools.partial(_coordinate, point, whole))
    try:
        value = parser.sum()
    except (ValueError, ArithmeticError):
        return None
    return None if parser.tokens else value


def _coordinate(point: int, whole: bool, variable: str) -> Fraction:
    """The points have four sizes. At a quarter of them all variables are positive, and at a quarter negative."""
    seed = derive_seed(variable, point)
    if whole:
        return Fraction(seed % 60 + 1)
    sign = (1, -1)[point % 4] if point % 4 < 2 else (1, -1)[seed // 10007 % 2]
    return sign * (1, 3, 20, 2000)[point // 4] * Fraction(seed % 9000 + 1000, 10007)


def evaluate(text: str) -> Value | None:
    """The value of an expression with no variable. None for any other text."""
    return None if variables(text) else _value_at(text, 0, False)


def _pairs(first: str, second: str) -> Iterator[tuple[Value, Value]]:
    """The values of both expressions at each point where both have one."""
    whole = bool(re.search("!|binom|factorial", first + second))
    for point in range(_POINTS if variables(first) or variables(second) else 1):
        if (b := _value_at(second, point, whole)) is not None and (a := _value_at(first, point, whole)) is not None:
            yield a, b


def same_expression(given: str, gold: str) -> bool | None:
    """Whether two expressions are equal wherever the gold one is real. None if either is no expression."""
    pairs = list(_pairs(given, gold))
    if len(pairs) < (3 if variables(given) or variables(gold) else 1):
        return None
    real = [(a, b) for a, b in pairs if is_real(b)]
    return all(equal(a, b) for a, b in (real if real[2:] else pairs))


def same_equation(given: str, gold: str) -> bool:
    """Whether one equation is the other with its terms moved, or multiplied by a number."""
    first, second = (f"({left})-({right})" for left, _, right in (given.partition("="), gold.partition("=")))
    try:
        ratios = [combine(operator.truediv, a, b) for a, b in _pairs(first, second)]
    except ArithmeticError:
        return False
    return len(ratios) > 2 and ratios[0] != 0 and all(equal(ratio, ratios[0]) for ratio in ratios)
