import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring.grading.values import number, same, spelled

EQUAL = [
    ("It is (1,250)!", "1250"),
    ("9, all told, yes", "9"),
    ("\u22124", "-4"),
    ("1{,}250", "1,250"),
    (r"1\,250\,000", "1250000"),
    ("$12.50", "12.5"),
    (r"\dfrac{6}{8}", "0.75"),
    (r"-\frac12", "-1/2"),
    (r"2\frac{1}{2}", "2.5"),
    (r"1.2 \times 10^{3}", "1200"),
    ("2¹⁰", "1024"),
    ("5e-3", "0.005"),
    ("0.333333333333", "1/3"),
    ("x = 9", "9"),
    ("12 kg", "12"),
    ("9.8 m/s^2", "9.8"),
    (r"45^\circ", "45"),
    ("3rd", "3"),
    ("35%", "0.35"),
    ("35", "35%"),
    ("007", "7"),
    ("**42**.", "42"),
    ("Yes", "True"),
    ("Answer depends on mass.\nAnswer: B", "B"),
    ("Answer: C, as I saw a gap", "C"),
    ("(B)", "B"),
    ('"paris"', "Paris."),
    ("1, 2, 3", "[1, 2, 3]"),
    ("(1,250)", "[1, 250]"),
    (r"\{3, 0.5, 10\}", "{1/2, 10, 3}"),
    ("[[1,2],[3]]", "[(1, 2), (3,)]"),
    ('{"b": 2.0, "a": [1]}', "{'a': [1], 'b': 2}"),
    ("[a, b]", "['a', 'b']"),
    ("()", "[]"),
    (str(10**400 + 1), f"{10**400 + 1:,}"),
]
UNEQUAL = [
    ("317", "17"),
    ("4", "-4"),
    ("-42", "42"),
    ("12.5", "2.5"),
    ("35% of 200", "35%"),
    ("35% of 200", "200"),
    ("1,5", "15"),
    ("1,5", "1.5"),
    ("1,5", "1"),
    ("0.333", "1/3"),
    (str(10**30 + 1), str(10**30)),
    ("0.12345678901234", "0.12345678901235"),
    ("17*23", "391"),
    ("9 or 10", "9"),
    ("not 9", "9"),
    ("at least 9", "9"),
    ("9 million", "9"),
    ("9!", "9"),
    ("9x", "9"),
    (r"9\pi", "9"),
    (r"\sqrt{9}", "9"),
    ("sqrt(9)", "9"),
    ("< 9", "9"),
    ("2²", "22"),
    ("1/0", "1"),
    ("101", "0101"),
    ("abc", "aBc"),
    ("1", "True"),
    ("a gap", "A"),
    ("A, B", "A"),
    ("A or B", "A"),
    ("Paris or Lyon", "Paris"),
    ("[2, 1]", "[1, 2]"),
    ("[1, 2]", "[1, 2, 3]"),
    ("[[1], [2, 3]]", "[[1, 2], [3]]"),
    ("{a: 2, b: 1}", "{a: 1, b: 2}"),
    (")(", "[]"),
    ("", "0"),
    ("7^{7^{7^{7}}}", "7"),
    ("9^{999999999}", "9"),
    ("1e999999999", "1"),
    ("9" * 10**6, "9"),
    ("[" * 5000 + "1" + "]" * 5000, "[" * 5000 + "2" + "]" * 5000),
]


@pytest.mark.parametrize(("answer", "gold"), EQUAL, ids=range(len(EQUAL)))
def test_one_value_in_two_spellings(answer, gold):
    assert same(answer, gold)


@pytest.mark.parametrize(("answer", "gold"), UNEQUAL, ids=range(len(UNEQUAL)))
def test_a_wrong_answer_earns_nothing_for_its_likeness(answer, gold):
    assert not same(answer, gold)


def test_it_works_in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(same, r"\frac{1}{2}", "0.5").result()


def test_numbers_are_exact():
    assert number("0.1") == Fraction(1, 10)
    assert number("-2^{3}") == -8
    assert number("1,5") is number("twelve") is None


def test_a_programs_value_matches_its_usual_spelling():
    assert same(spelled(0.1 + 0.2), "0.3")
    assert same(spelled(1 / 3), "1/3")
    assert same(spelled(2.0**60), str(2**60))
    assert same(spelled({"b": (1, 2), "a": {3}}), '{"a": {3}, "b": [1, 2]}')
    assert not same(spelled(10**5000), "1")


def test_random_fractions_match_only_themselves():
    rng = random.Random(0)
    for _ in range(300):
        a, b = (Fraction(rng.randint(-3000, 3000), rng.choice([1, 1, 2, 7])) for _ in range(2))
        assert same(rf"\frac{{{3 * a.numerator}}}{{{3 * a.denominator}}}", str(a))
        assert same(str(a), str(b)) == (a == b)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(*[st.text("019 ,.-/^{}[]():'\\%eaA²", max_size=14)] * 2)
def test_gold_matches_itself_and_junk_never_raises(gold, junk):
    assert same(gold, gold)
    assert same(junk, gold) in (True, False)
