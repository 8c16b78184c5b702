"""The hard problems' solutions against brute forces that follow the statements, on small inputs."""

import bisect
import itertools
import math
import random
from collections import Counter

import pytest

from sparring.content.problems import HARD
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.evolve.syntax import literal

PROBLEMS = [problem for _, problem in read_problems(HARD)[0]]


def count_payments(coins, amount):
    ways = [1] + [0] * amount
    for coin in coins:
        for total in range(coin, amount + 1):
            ways[total] += ways[total - coin]
    return ways[amount]


def cycle_lengths(sizes, order, flipped):
    blocks = [range(sum(sizes[:i]), sum(sizes[: i + 1]))[:: -1 if flipped[i] else 1] for i in range(len(sizes))]
    deck, cards = [card for number in order for card in blocks[number]], Counter()
    for card in deck:
        at, length = deck[card], 1
        while at != card:
            at, length = deck[at], length + 1
        cards[length] += 1
    return sorted([length, count // length] for length, count in cards.items())


def walk(boxes, capacity, held=0):
    after = []
    for ball in boxes:
        left = int(held == capacity if ball else held > 0)
        after, held = [*after, left], held + ball - left
    return after, held


def carry(runs, capacity, passes):
    boxes = [int(any(start <= box < stop for start, stop in runs)) for box in range(runs[-1][1])]
    for _ in range(passes):
        boxes, held = walk(boxes, capacity)
        boxes += [1] * held
    edges = [box for box, (a, b) in enumerate(itertools.pairwise([0, *boxes, 0])) if a != b]
    return [edges[i : i + 2] for i in range(0, len(edges), 2)]


def period(runs, capacity):
    boxes = start = [1 - i % 2 for i, run in enumerate(runs) for _ in range(run)]
    for passes in itertools.count(1):
        (boxes,) = [
            after for load in range(capacity + 1) for after, held in [walk(boxes, capacity, load)] if held == load
        ]
        if boxes == start:
            return passes


def longest_rise(a, m, n):
    tails = []
    for term in (a * i % m for i in range(n)):
        place = bisect.bisect_left(tails, term)
        tails[place : place + 1] = [term]
    return len(tails)


def count_substrings(a, b, m, n):
    word = "".join(str((a * (i + 1) + b) // m - (a * i + b) // m) for i in range(n))
    return len({word[i:j] for i in range(n) for j in range(i + 1, n + 1)})


def residue_counts(n, p, e):
    found = Counter(math.comb(n, k) % p**e for k in range(n + 1))
    return [found[residue] for residue in range(p**e)]


def small(entry_point, rng):
    """Arguments that the brute force can take."""
    m, blocks = rng.randint(2, 300), rng.randint(1, 6)
    edges = sorted(rng.sample(range(40), 2 * blocks))
    ring = [run for _ in range(rng.randint(1, 3)) for run in (rng.randint(1, 3), rng.randint(1, 3))] * rng.randint(1, 2)
    while sum(ring[::2]) >= sum(ring[1::2]):
        ring[rng.randrange(1, len(ring), 2)] += 1
    sizes, flipped = [rng.randint(1, 20) for _ in range(blocks)], [rng.random() < 0.3 for _ in range(blocks)]
    return {
        "count_payments": ([rng.randint(1, m) for _ in range(4)], rng.randint(0, 3000)),
        "cycle_lengths": (sizes, rng.sample(range(blocks), blocks), flipped),
        "carry": ([edges[i : i + 2] for i in range(0, len(edges), 2)], rng.randint(1, 12), rng.randint(0, 8)),
        "period": (ring, rng.randint(1, 4)),
        "longest_rise": (rng.choice([a for a in range(1, m) if math.gcd(a, m) == 1]), m, rng.randint(1, m)),
        "count_substrings": (rng.randint(0, m), rng.randrange(m), m, rng.randint(1, 60)),
        "residue_counts": (m - 2, *rng.choice([(2, 1), (2, 2), (2, 3), (2, 5), (3, 2), (3, 3), (5, 2), (7, 1)])),
    }[entry_point]


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem.name)
def test_the_solution_and_the_examples_agree_with_a_brute_force(problem):
    exec(problem.solution, defined := {})
    solution, brute, rng = defined[problem.entry_point], globals()[problem.entry_point], random.Random(0)
    for _ in range(30):
        arguments = small(problem.entry_point, rng)
        assert solution(*arguments) == brute(*arguments), arguments
    examples = [case for case in problem.tests if case.tier == "example"]
    assert examples and all(brute(*literal(case.input)) == literal(case.output) for case in examples)
