"""Run last night's rota backwards, and read the culprit's place from how far the crash moves.

From checksums, build the polynomial whose roots are the faulty jobs, and split it by Cantor and Zassenhaus's method.
"""

import operator
import re

Polynomial = list[int]  # coefficients modulo a prime, the highest first


def with_power_sums(sums: list[int], prime: int) -> Polynomial:
    """The polynomial whose roots have these sums of powers, by Newton's identities."""
    found = [1]
    for degree in range(1, len(sums) + 1):
        found.append(-sum(map(operator.mul, reversed(found), sums)) * pow(degree, -1, prime) % prime)
    return found


def product(one: Polynomial, other: Polynomial) -> Polynomial:
    terms = [0] * (len(one) + len(other) - 1)
    for place, factor in enumerate(one):
        for at, term in enumerate(other, place):
            terms[at] += factor * term
    return terms


def remainder(dividend: Polynomial, divisor: Polynomial, prime: int) -> Polynomial:
    rest, inverse = list(dividend), pow(divisor[0], -1, prime)
    while rest and (len(rest) >= len(divisor) or rest[0] % prime == 0):
        factor = rest.pop(0) * inverse % prime
        rest[: len(divisor) - 1] = [left - factor * term for left, term in zip(rest, divisor[1:], strict=False)]
    return [term % prime for term in rest]


def common_factor(one: Polynomial, other: Polynomial, prime: int) -> Polynomial:
    while other:
        one, other = other, remainder(one, other, prime)
    return one


def roots(polynomial: Polynomial, prime: int, shift: int = 0) -> list[int]:
    """Part the roots by whether root + shift is a square, which its power (prime - 1) / 2 tells: 1, -1 or 0."""
    if len(polynomial) <= 2:
        return [-term * pow(polynomial[0], -1, prime) % prime for term in polynomial[1:]]
    power = [1]
    for bit in f"{prime // 2:b}":
        square = product(power, power)
        power = remainder(product(square, [1, shift]) if bit == "1" else square, polynomial, prime)
    tests = (remainder([*power[:-1], power[-1] - value], polynomial, prime) for value in (1, -1, 0))
    return [root for test in tests for root in roots(common_factor(polynomial, test, prime), prime, shift + 1)]


class Policy:
    def __init__(self) -> None:
        self.rota: list[str] = []
        self.first_crash = 0

    def act(self, observation: str) -> str:
        if modulus := re.search(r"the prime (\d+)", observation):
            prime, sums = int(modulus[1]), list(map(int, re.findall(r"Step \d+: (\d+)", observation)))
            return "blame " + " ".join(map(str, roots(with_power_sums(sums, prime), prime)))
        crash = int(re.findall(r"crashed at step (\d+)", observation)[0])
        if not self.rota:
            self.rota = re.findall(r"Last night's rota: (.+)", observation)[0].split()
            self.first_crash = crash
            return "run " + " ".join(reversed(self.rota))
        place = (self.first_crash - crash + len(self.rota) + 1) // 2
        return f"blame {self.rota[place - 1]}"
