"""The trigram sampler, edit distances, k-medoids and coverage, against values worked out by hand or by brute force."""

import functools
import math
from collections import Counter
from random import Random

import numpy as np
import pytest

from sparring.domains.sequences import substitution
from sparring.stats.medoids import k_medoids
from sparring.stats.sequences import at_equal_lengths, coverage, distinct_ngrams, edit_distances, entropy
from sparring.stats.trigrams import TrigramSampler

COST = substitution({"set_a", "set_b", "drop_a"})
TOOLS = ("get_a", "get_b", "find_a", "set_a", "set_b", "drop_a")


def test_a_substitution_costs_by_type_and_group():
    assert edit_distances([[name] for name in TOOLS], COST)[[0, 3]].tolist() == [
        [0, 0.33, 0.66, 1, 1, 1],
        [1, 1, 1, 0, 0.33, 0.66],
    ]


def test_distances_are_those_of_the_definition():
    @functools.cache
    def slow(a, b):
        if not a or not b:
            return len(a) + len(b)
        return min(slow(a[1:], b) + 1, slow(a, b[1:]) + 1, slow(a[1:], b[1:]) + (a[0] != b[0]) * COST(a[0], b[0]))

    random = Random(1)
    sequences = [tuple(random.choices(TOOLS, k=number % 7)) for number in range(30)]
    expected = np.array([[slow(a, b) for b in sequences] for a in sequences])
    assert edit_distances(sequences, COST) == pytest.approx(expected)


def test_medoids_are_the_centres_of_separate_groups():
    points = np.array([0, 1, 3, 50, 52, 53, 100, 101, 104])
    distances = np.abs(points[:, None] - points).astype(float)
    assert sorted(k_medoids(distances, 3)) == [[1, 0, 2], [4, 5, 3], [7, 6, 8]]
    assert sorted(k_medoids(distances, 2, fixed=[3])) == [[1, 0, 2], [7, 6, 8]]
    assert sorted(k_medoids(distances, 20)) == [[point] for point in range(9)]
    assert k_medoids(distances, 1, fixed=range(9)) == []


def test_the_sampler_weighs_good_counts_against_bad_ones():
    sampler = TrigramSampler("ab")
    sampler.accept("ab")
    sampler.reject("aa", 1)
    after_a = 0.1 / 1.2, 1.1 / 1.2
    good, bad = (0.2 * after_a[0] / 1.2, (1 + 0.2 * after_a[1]) / 1.2), (1.1 / 1.2, 0.1 / 1.2)
    assert sampler.weights("a") == pytest.approx([good[0] / bad[0], good[1] / bad[1]])


def test_heat_widens_the_samples_and_a_penalty_stops_repeats():
    sampler, random = TrigramSampler("abc"), Random(0)
    sampler.accept("abc")
    cold, hot = (Counter(sampler.sample(3, random, heat) for _ in range(300)) for heat in (0.2, 10))
    assert set(cold) == {tuple("abc")} and len(hot) > 20
    assert all(len(set(sampler.sample(3, random, 10, repeat=0))) == 3 for _ in range(50))


def test_the_measures_of_variety():
    assert distinct_ngrams(["abab", "ab"]) == 5 / 7  # ab ba ab aba bab abab, and ab
    assert entropy(["aab", "c"]) == 1.5


def test_length_alone_gains_no_coverage():
    given = ["abc", "abdd", "bcdaa"]
    assert at_equal_lengths(given, ["xy", "wxyz"]) == [("abdd", "wxyz"), ("ab", "xy")]
    found = coverage(["abc"] * 4, ["abcdefg", "abcxy", "abcz"], lambda *_: 1)
    assert (found.pairs, found.length) == (3, 3)
    assert found.distance.gain.value == found.ngrams.gain.value == found.entropy.gain.value == 0
    assert coverage(given, ["ab", ""], lambda *_: 1) is None


def test_a_more_varied_set_gains():
    found = coverage(["ab"] * 6, ["ab", "cd", "ef", "gh", "ij", "kl"], lambda *_: 1)
    assert (found.distance.given, found.distance.new, found.ngrams.given, found.ngrams.new) == (0, 2, 1 / 6, 1)
    assert found.entropy.gain.value == pytest.approx(math.log2(12) - 1) and found.distance.gain.low > 0
