import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.grading.corpus.pairs import question_pair, sentence_pair
from sparring.grading.corpus.sentences import sentences


@pytest.mark.parametrize(("part", "least"), [("tuning", 1.0), ("held-out", 0.95), ("later", 0.8), ("blind", 0.7)])
def test_model_labelled_sentences(part, least):
    """Each part has since been seen while the rules were changed. To measure them, write a new one."""
    with Path(__file__).with_name("model-labelled-pairs.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row["part"] == part]
    wrong = [row for row in rows if (sentence_pair(row["sentence"]) or ("", "")) != (row["subject"], row["object"])]
    assert 1 - len(wrong) / len(rows) >= least, wrong


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Salk met J. R. R. Tolkien in St. Louis.", "Pi is 3.14.", "Was it?", "Yes!"],
        ["He moved to the U.S.", "He joined the U.S. Navy, e.g. at Pearl Harbor.", "John F. Kennedy did too."],
        ["Apple Inc. is large.", "So is Acme Ltd.", "The rest are small."],
        ["Austria lost World War I.", "Vienna shrank.", "Water boils at 100 °C.", "Ice melts."],
        ['She said "Go home."', "Symphony No. 9 dates from c. 1824.[1]", "**Bonn** is proud.", r"\boxed{Bonn}"],
        ["Thomas A. Edison met A. A. Milne.", "Yahoo! was founded in 1994.", "1995 came next."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_decomposed_accents_and_invisible_characters_do_not_split_a_name():
    assert sentence_pair("\x1b[1mAntoni\u0301n Dvor\u030cák\x1b[0m visited Io\u00adwa.") == ("Antonín Dvořák", "Iowa")


def test_a_name_may_end_in_the_letter_a():
    assert sentence_pair("Hepatitis A causes jaundice.") == ("Hepatitis A", "jaundice")


def test_lists_and_headings_end_sentences_and_wrapping_does_not():
    text = "# Curie\nshe was born in\nWarsaw and\r\nleft it\n\n- One fact\n2. Another fact\nA third\n---"
    assert sentences(text) == ["Curie", "she was born in Warsaw and left it", "One fact", "Another fact", "A third"]


PIECES = ("Paris", "Dr.", "I", "Born", "May", "In", "1900", "by", "of", "the", "was", "and", "'s", *',.()"?:\n')


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join) | st.text(max_size=9), max_size=20))
def test_any_text_gives_two_names_or_no_pair(texts):
    for text in texts:
        for pair in (*map(sentence_pair, [text, *sentences(text)]), question_pair(text, text[::-1])):
            assert pair is None or (len(pair) == 2 and all(pair))
