import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring.grading import values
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
    ("(1,250)", "(1, 250)"),
    ("(250,1)", "[250, 1]"),
    (r"\{3, 0.5, 10\}", "{1/2, 10, 3}"),
    ("[[1,2],[3]]", "[(1, 2), (3,)]"),
    ('{"b": 2.0, "a": [1]}', "{'a': [1], 'b': 2}"),
    ("[a, b]", "['a', 'b']"),
    ("()", "[]"),
    (str(10**400 + 1), f"{10**400 + 1:,}"),
    (r"12~\mathrm{m}^{2}", "12"),
    ("5km/h", "5"),
    ("12", "12 cm"),
    (r"45^{\circ}", "45°"),
    (r"\mathbf{\frac{1}{2}}", "0.5"),
    (r"\frac{1}{3} \approx 0.333", "1/3"),
    (r"\approx 3.14", "3.14"),
    ("2½", "5/2"),
    ("Seven", "7"),
    ("a_{10} = 55", "55"),
    ("5", "n = 5"),
    ("1101_{2}", "1101"),
    ("(x, y) = (1, 2)", "(1, 2)"),
    (r"\langle 1,\ 2\rangle", "(1, 2)"),
    ("1, 2, 3", "1 2 3"),
    ("[100, 200]", "100,200"),
    ("Ann, Bo and Cy", "['Ann', 'Bo', 'Cy']"),
    ("Ann, Bo, and Cy", "Ann, Bo, Cy"),
    ("[1/2, 3]", "[Fraction(1, 2), 3]"),
    (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", "[[1, 2], [3, 4]]"),
    (r"\emptyset", "set()"),
    ("No, it does not", "False"),
    (r"\textit{The~Nile}", "Nile"),
    ("``abc''", "abc"),
    ("$abc$", "abc"),
    (r"annb\$aa", "annb$aa"),
    ("3{:}45PM", "03:45 PM"),
    (r"A \to B", "A->B"),
    ("H₂O", "H2O"),
    (r"2\sqrt{3} + x^{2}", "2√3+x^2"),
    ("don\u2019t", "don't"),
    ("cafe\u0301", "café"),
    ("( ( ) ( ) )", "(()())"),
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
    ("9 millions", "9"),
    ("9 tenths", "9"),
    ("9 k", "9"),
    ("9 万", "9"),
    (r"9\,i", "9"),
    ("9 x^2", "9"),
    ("9 ½", "9"),
    ("9, maybe eleven", "9"),
    ("anything but 9", "9"),
    ("a multiple of 9", "9"),
    ("x != 9", "9"),
    ("O(9)", "9"),
    ("9 B.C.", "9"),
    ("0.3...", "0.3"),
    ("x = 8 or x = 9", "9"),
    ("x = 8, y = 9", "9"),
    ("8 = 9", "9"),
    ("1/3 ≈ 0.4", "0.4"),
    ("12 m", "12 cm"),
    ("12 mm", "12 m"),
    ("3", "3 PM"),
    (r"\frac{1}{2}3", "1/23"),
    ("2^{1}0", "1024"),
    ("1000000000000.000000", "3000000000001/3"),
    ("N, S, W", "N"),
    ("Yes, or no", "yes"),
    ("No, wait: yes", "no"),
    ("annbaa$", "annb$aa"),
    ("['$a', 'a$']", "['a$', '$a']"),
    ("()()", "(()())"),
    ("a bc", "ab c"),
    ("cat", "the cat"),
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


@pytest.mark.parametrize("letters", ["xy", "ab", "kn", "ms"])
def test_short_expressions_are_not_taken_for_a_number_with_words(letters):
    """No two of these are equal, even where a letter could be a unit or an article."""
    forms = ["2 V", "2/V", "2 - V", "V - 2", "2 + V", "2 V^2", "2/V^2", "4 - 2 V", "2 V W", "2 V/W", "2 V - W", "2 V!"]
    forms += ["2 - VW", "VW + 2", "VW - 2", "2 (V - W)"]
    texts = [form.replace("V", letters[0]).replace("W", letters[1]) for form in forms]
    assert [pair for pair in permutations(texts, 2) if same(*pair, question="Simplify.")] == []


def nested(depth, item):
    return f"({nested(depth - 1, item)}, {nested(depth - 1, item)} and 1; 2)" if depth else item


def test_an_answer_that_can_be_cut_in_many_ways_is_read_only_a_few_times(monkeypatch):
    read = []
    monkeypatch.setattr(values, "plain", lambda text: read.append(len(text)) or text)
    given, gold = nested(7, "1"), nested(7, "2")
    assert not same(given, gold)
    assert sum(read) < 20 * len(given + gold)


def test_long_answers_are_still_compared_by_value():
    assert same(", ".join(f"{n}.0" for n in range(300)), str(list(range(300))))
    assert same(str([[n / 2] * 12 for n in range(12)]), str([[f"{n}/2"] * 12 for n in range(12)]).replace("'", ""))
    assert same("{" + ", ".join(f"x+{n}" for n in range(25)) + "}", "{" + ", ".join(f"{n}+x" for n in range(25)) + "}")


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
@given(*[st.text("019 ,.-/^{}[]():'\\%eaA²½=$_", max_size=14)] * 2)
def test_gold_matches_itself_and_junk_never_raises(gold, junk):
    assert same(gold, gold)
    assert same(junk, gold) in (True, False)
