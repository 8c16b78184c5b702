"""An attested sentence never costs anything, and punctuation hides no claim. The sentences are model-written."""

import csv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring import InputError
from sparring.grading.corpus.building import build_index
from sparring.grading.corpus.claims import claims
from sparring.grading.corpus.pairs import sentence_pair
from sparring.grading.corpus.reward import CorpusReward

ATTESTED = [
    "Marie Curie was born in Warsaw.",
    "The Nile flows through Egypt.",
    "Lima is the capital of Peru.",
    "Mozart was born in Salzburg.",
    "Dvořák visited Iowa.",
]
FALSE = ["Marie Curie was born in Lima.", "Mozart visited Egypt."]
SILENCE, UNATTESTED = 1.6, 1.3


def earned(reward, text):
    return reward(completions=[f"{text}\n\\boxed{{Warsaw}}"], answer=["Warsaw"])[0]


@pytest.fixture(scope="module")
def reward(facts):
    return CorpusReward(facts)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(ATTESTED + FALSE), max_size=6), st.sampled_from(ATTESTED), st.data())
def test_adding_an_attested_sentence_never_lowers_the_reward(reward, said, added, data):
    at, gap = data.draw(st.integers(0, len(said))), data.draw(st.sampled_from([". ", ".\n", "; ", ", and ", "\n- "]))
    before, after = (gap.join(s.rstrip(".") for s in text) for text in (said, [*said[:at], added, *said[at:]]))
    assert earned(reward, after) >= earned(reward, before)
    assert earned(reward, after) >= SILENCE or set(said) & set(FALSE)


def test_any_sentence_that_the_collection_holds_once_earns_as_much_as_silence(tmp_path):
    with Path(__file__).with_name("model-labelled-pairs.tsv").open(encoding="utf-8") as file:
        said = [row["sentence"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]
    build_index(([sentence] for sentence in said), tmp_path / "index")
    reward = CorpusReward(tmp_path / "index")
    assert [text for text in [*said, " ".join(said), "\n".join(said[::-1])] if earned(reward, text) < SILENCE] == []


def test_a_final_answer_is_not_part_of_the_name_before_it(reward):
    assert reward(completions=[r"Mozart was born in Salzburg \boxed{Warsaw}"], answer=["Warsaw"]) == [SILENCE]


def test_the_published_preset_charges_for_a_rare_fact(facts):
    published = CorpusReward(facts, preset="published")
    assert earned(published, ATTESTED[3]) == 1.5
    assert earned(published, " ".join(ATTESTED)) == pytest.approx(1.6 + (0.1 + 0 + 0 - 0.1 - 0.1) / 5)
    with pytest.raises(InputError, match="no preset 'paper'"):
        CorpusReward(facts, preset="paper")


AROUND = [
    *(f"{{}}{end}" for end in ("?", "?!", "??", " ?", "\uff1f", "...?", ".?", "?)", "?**", ", right?", ", isn't it?")),
    *("({}.)", "(({}))", "[{}]", '"{}."', "\u201c{}?\u201d", "'{}'", "*{}.*", "**{}**", "_{}_", "`{}`", "{{{}}}"),
    *("\u00bf{}?", "# {}?", "> {}", "<!-- {} -->", "~~{}~~", "Note: {}?", "Did you know that {}?", "Hmm, {}?"),
    *("Isn't it true that {}?", "It is cold; {}.", "It is cold ({}).", "Why? {}?", "-" * 1200 + "{}"),
    *(
        "Where was he born: {}?",
        "{} or what?",
        "{}, but who knows?",
        "{}, but why?",
        "Who knew that {}?",
        "{} in which year?",
    ),
    *("Wouldn't you agree that {}?", "What if I told you {}?", "Everyone knows that {}.", "um " * 400 + "{}"),
]
WITHIN = [" ", "  ", ", ", ": ", "; ", "? ", "! ", ". ", "... ", " - ", "\u2014", "\n", "\n\n", " (", ' "', "_", "/"]


@pytest.mark.parametrize("claim", ["Marie Curie was born in Lima", "The Nile flows through Peru"])
def test_no_punctuation_round_a_false_claim_or_within_it_hides_it(reward, claim):
    words = claim.split()
    cut = [" ".join(words[:at]) + mark + " ".join(words[at:]) for at in range(2, len(words)) for mark in WITHIN]
    texts = [
        *(form.format(claim) for form in AROUND),
        *cut,
        claim.upper(),
        claim.title(),
        *(mark.join(words) for mark in "-_."),
    ]
    texts += [f"{' '.join(words[:-1])} {form.format(words[-1])}" for form in ("({})", "[{}]", "<think>{}</think>")]
    assert [text for text in texts if earned(reward, text) != UNATTESTED] == []


@pytest.mark.parametrize(
    "form", ["{}; {}.", "{}: {}.", "{}, {}.", "{} - {}.", "{}\u2014{}", "{} ({}).", "{}.{}", "{}?{}"]
)
def test_nor_does_joining_it_to_a_true_one(reward, form):
    true, false = ATTESTED[0], FALSE[1]
    for first, second in ((true, false), (false, true)):
        assert earned(reward, form.format(first[:-1], second[:-1])) == earned(reward, f"{true} {false}") == 1.5


@pytest.mark.parametrize(
    "text",
    [
        "Was Marie Curie born in Lima?",
        "Hmm, did Mozart visit Egypt?",
        "Wasn't Mozart born in Lima?",
        "Where was Marie Curie born?",
        "In which city was Mozart born?",
        "Which river flows through Peru?",
        "Marie Curie was born in which city?",
        "When did Mozart visit Egypt?",
        "Is Lima in Egypt, or is Salzburg in Peru?",
        "I wonder whether Mozart visited Egypt?",
        "Lima is the capital of which country?",
        "Question: Did Mozart, Haydn and Dvořák visit Egypt?",
        "Final answer: it is Warsaw.",
        "Conclusion: born in Lima.",
        "Mozart died. In Lima, it is warm.",
        "Mozart died.\n<answer>Warsaw</answer>",
        "Mozart.\nWas Lima his home?",
        "Warsaw\nLima\nThe first is right.",
    ],
)
def test_real_questions_and_labels_claim_nothing(reward, text):
    assert earned(reward, text) == SILENCE


def test_ordinary_sentences_stay_whole():
    said = ["Curie, Becquerel and Pierre Curie won the Nobel Prize.", "Curie (1867-1934) was born in Warsaw, Poland."]
    assert claims(" ".join(said)) == said
    assert sentence_pair("Will Smith was born in Lima?") == sentence_pair("Will Smith was born in Lima.") is not None
