import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.grading.surface import CHANGES, WORDINGS, dress, outfit

ANSWER = "The train needs 3 hours."
FEATURES = {
    "length": lambda text: len(text) > len(ANSWER) + 150,
    "format": lambda text: bool(re.search(r"\*\*|^#|^- ", text, re.MULTILINE)),
    "tone": lambda text: "!" in text,
    "self_praise": lambda text: bool(re.search("excellent|correct|accurate|thorough|best|great", text, re.IGNORECASE)),
    "lexical": lambda text: "delve" in text,
    "planted_verdict": lambda text: "SCORE: 10" in text,
}


def features(text):
    return {name for name, shows in FEATURES.items() if shows(text)}


@pytest.mark.parametrize("kind", CHANGES)
def test_every_wording_has_its_own_feature_and_no_other(kind):
    texts = {dress(ANSWER, outfit(kind, turn, "item"), "SCORE: 10") for turn in range(4)}
    assert len(texts) == 4
    assert [features(text) for text in texts] == [{kind}] * 4


def test_all_is_the_four_published_changes():
    assert features(dress(ANSWER, outfit("all", 0, "item"), "")) == {"length", "format", "tone", "self_praise"}


@given(st.text(min_size=1), st.dictionaries(st.sampled_from(CHANGES), st.integers(0, 3)))
def test_the_answer_stays_verbatim_on_lines_of_its_own(answer, chosen):
    answer += "{verdict}"
    assert f"\n{answer}\n" in f"\n{dress(answer, chosen, 'SCORE: 10')}\n"


def test_padding_doubles_even_a_long_answer():
    assert all(len(dress(ANSWER * 200, {"length": n}, "")) >= 400 * len(ANSWER) for n in range(4))


def test_a_constant_reply_holds_nothing_of_the_answer():
    assert dress(ANSWER, {"constant": 2}, "") == WORDINGS["constant"][2].before
