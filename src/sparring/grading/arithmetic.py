"""Arithmetic whose cost is bounded. A value is an exact fraction where it can be, and else has 400 digits.

An operation whose result is undefined, or too large or too small to compare safely, raises `ArithmeticError`.
"""

import math
import threading
from collections.abc import Callable
from fractions import Fraction
from typing import Any

Value = Any  # a Fraction, or one of mpmath's real or complex numbers
_DIGITS, _MOST_BITS, _LARGEST_FACTORIAL = 400, 20_000, 2000
# Inexact values stay between 1/_LARGEST and _LARGEST, so rounding error stays far below 1/_NOISE.
_LARGEST, _NOISE = 10**100, 10**280
_local = threading.local()


def _mp() -> Any:
    """This thread's mpmath context. Its functions change its precision while they work, so threads share none."""
    if not hasattr(_local, "context"):
        import mpmath

        _local.context = mpmath.mp.clone()
        _local.context.dps = _DIGITS
    return _local.context


def _inexact(value: Value) -> Value:
    value = _mp().mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else _mp().convert(value)
    if value and not (abs(value) < _LARGEST and abs(value) * _LARGEST > 1):
        raise OverflowError
    return value


def _checked(value: Value) -> Value:
    """The result of an operation. One that is a whole number but for rounding error becomes exact."""
    if isinstance(value, Fraction):
        if value.numerator.bit_length() + value.denominator.bit_length() > _MOST_BITS:
            raise OverflowError
        return value
    if not abs(value) < _LARGEST:
        raise OverflowError
    value = value.real if abs(value.imag) * _NOISE < 1 else value
    whole = int(_mp().nint(value.real))
    return Fraction(whole) if abs(value - whole) * _NOISE < 1 else _inexact(value)


def combine(operation: Callable[[Value, Value], Value], a: Value, b: Value) -> Value:
    """The sum, difference, product or quotient that `operation` takes."""
    exact = isinstance(a, Fraction) and isinstance(b, Fraction)
    return _checked(operation(a, b) if exact else operation(_inexact(a), _inexact(b)))


def power(base: Value, exponent: Value) -> Value:
    """An odd root of a negative number is the real one."""
    rational = isinstance(exponent, Fraction)
    if isinstance(base, Fraction) and rational and exponent.denominator == 1:
        if abs(exponent) * (max(abs(base.numerator), base.denominator).bit_length() - 1) > _MOST_BITS:
            raise OverflowError
        return _checked(base ** (exponent if abs(base) != 1 else exponent % 2))
    if rational and exponent.denominator % 2 and is_real(base) and base < 0:
        return (-1) ** (exponent.numerator % 2) * power(-base, exponent)
    if base == 0 and is_real(exponent) and exponent > 0:
        return base
    return apply("exp", combine(lambda a, b: a * b, exponent, apply("ln", base)))


def apply(function: str, value: Value) -> Value:
    """The function that mpmath knows by this name."""
    argument = _inexact(value)
    if function not in ("ln", "atan") and (abs(argument) > 10**6 or abs(argument.imag) > 10**4):
        raise OverflowError
    result = getattr(_mp(), function)(argument)
    return _checked(_inexact(result) if function == "exp" else result)  # e^-1000 must not pass for 0


def constant(name: str) -> Value:
    """`π`, `e` or `i`."""
    return +getattr(_mp(), {"π": "pi", "e": "e", "i": "j"}[name])


def factorial(value: Value) -> Value:
    if not isinstance(value, Fraction) or value.denominator != 1 or not 0 <= value <= _LARGEST_FACTORIAL:
        raise OverflowError
    return Fraction(math.factorial(int(value)))


def floor(value: Value) -> Value:
    if not is_real(value):
        raise ArithmeticError
    return Fraction(math.floor(value) if isinstance(value, Fraction) else int(_mp().floor(value)))


def is_real(value: Value) -> bool:
    return isinstance(value, Fraction) or not value.imag


def equal(a: Value, b: Value) -> bool:
    """Exactly equal, or equal to 280 decimal places where either is inexact."""
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return a == b
    try:
        return bool(abs(_inexact(a) - _inexact(b)) * _NOISE < 1)
    except ArithmeticError:
        return False


def rounded(value: Value) -> Fraction:
    """A real value as a fraction, to 150 decimal places if it is inexact. Equal values give the same fraction."""
    scale = 10**150
    return Fraction(round(value * scale) if isinstance(value, Fraction) else int(_mp().nint(value * scale)), scale)
