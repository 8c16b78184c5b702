import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.grading.damage import damages

OTHERS = ["Lima", "Le soleil se lève à l'est chaque matin."]


@pytest.mark.parametrize(
    ("answer", "wrong", "method"),
    [
        ("42", "72", "numbers"),
        ("About 0.05 grams, or 1,250 in all.", "About 0.08 grams, or 4,250 in all.", "numbers"),
        ("1. Add them.\n2. That gives 9.", "1. Add them.\n2. That gives 3.", "numbers"),
        ("答案是12个。", "答案是42个。", "numbers"),
        ("\u0663", "\u0666", "numbers"),
        ("Eight.", "Five.", "numbers"),
        ("6 times 7 is \\boxed{42}", "6 times 7 is \\boxed{72}", "numbers"),
        ("Yes", "No", "negation"),
        ("No, it is not a fish.", "Yes, it is a fish.", "negation"),
        ("The whale is a mammal. It can't fly.", "The whale is not a mammal. It can fly.", "negation"),
        ("(C)", "(A)", "choice"),
        ("def f(a, b):\n    return a + b  # 1 + 1", "def f(a, b):\n    return a - b  # 1 + 1", "code"),
        ("Paris", "Lima", "swapped"),
        ("H2O", "Lima", "swapped"),
        ("Plants make sugar using sunlight.", OTHERS[1], "swapped"),
        ("Das ist es, was Goethe geschrieben hat.", OTHERS[1], "swapped"),
        ("No hay ballenas en este lago tranquilo.", OTHERS[1], "swapped"),
    ],
)
def test_the_first_damage(answer, wrong, method):
    assert next(damages(answer, OTHERS)) == (wrong, method)


def test_where_nothing_can_be_falsified_there_is_no_damage():
    assert list(damages("Paris", ["paris.", "It is Paris", "Paris"])) == []


@given(st.text(min_size=1))
def test_damage_always_changes_the_text(answer):
    assert all(damage.text != answer for damage in damages(answer, OTHERS))


@given(st.integers(0, 10**12))
def test_a_number_never_keeps_its_value(number):
    assert int(next(damages(str(number))).text) != number
