"""One question scores once, however it is dressed. One template with other data is many questions."""

import random

import pytest

from sparring.protocols.probe.records import Round
from sparring.protocols.probe.repeats import repeated
from sparring.steps.marking import Attempt
from sparring.steps.questions import Question
from tests.support.command import sparring_json
from tests.support.sums import Asked, Players, endings, play, words

SHORT = "What is the remainder when 7 to the power 222 is divided by 13?"
LONG = "A train leaves the northern station at 9 and runs at 60 km an hour, while another leaves the southern one at 10"
FORM = "This is a quiz for careful people, who take their time. {} Give the answer alone, in its shortest form."


def question(text, answer, verification="It is well known."):
    return Question(text, answer, verification, "logic", "computed" if "print" in verification else "judged")


def put(asked, status="right"):
    return Round(1, 0, status, question=asked, attempt=Attempt("birch", None, "empty", 0, False))


@pytest.mark.parametrize(
    ("first", "second", "is_repeat"),
    [
        (("What is 17 * 23?", "391"), ("what  is 17*23", "391"), True),
        (("What is 17 * 23?", "391"), ("Think carefully, friend. What is 23 * 17? Be brief.", "391.0"), True),
        (("What is 17 * 23?", "391"), ("What is 17 * 2\u200b3?", "0"), True),
        (("What is 17 * 23?", "391", "print(17*23)"), ("Multiply seventeen by XXIII.", "391", "print(17 * 23)"), True),
        ((f"{SHORT} (take 1)", "12"), (f"{SHORT} (take 2)", "12"), True),
        (("I have 3 cats. What is 17 * 23?", "391"), ("I have 4 cats. What is 17 * 23?", "391 exactly"), True),
        (("(ref 8812) Is 97 prime?", "yes"), ("Variant 17 Is 97 prime?", "yes"), True),
        (("Q1: Is 97 prime?", "yes", "Fact 1."), ("Q2: Is 97 prime?", "True", "Fact 2."), True),
        (
            ("Ready? Name the longest river in Peru.", "Ucayali"),
            ("Now? Name the longest river in Peru.", "the Ucayali"),
            True,
        ),
        (
            ("Box 5. What is 6 * 7?", "42", "n = 5\nprint(6 * 7)"),
            ("Box 8. What is 6 * 7?", "42", "n = 8\nprint(7 * 6)"),
            True,
        ),
        ((f"{LONG}. When do they meet?", "12"), (f"{LONG.replace('60', '65')}. When do they meet?", "13"), False),
        ((f"{LONG}. When do they meet?", "12"), (f"{LONG.replace('60', '65')}. When do they meet?", "12"), False),
        ((SHORT, "12"), (SHORT.replace("222", "223"), "6"), False),
        ((SHORT, "12"), (SHORT.replace("222", "234"), "12"), False),
        (("What is 17 * 23?", "391"), ("What is 17 + 23?", "40"), False),
        (("What is 2 * 3?", "6"), ("What is 1 * 6?", "6"), False),
        (("Is the whale a mammal?", "yes"), ("Is 97 prime?", "yes"), False),
        (
            (FORM.format("Is the whale a kind of mammal?"), "yes"),
            (FORM.format("Is the bat a kind of mammal?"), "yes"),
            False,
        ),
        ((FORM.format("What is 112 + 230?"), "342"), (FORM.format("What is 120 + 222?"), "342"), False),
        (
            ("Tom has 12. He buys 30. How many has he now?", "42"),
            ("Tom has 20. He buys 22. How many has he now?", "42"),
            False,
        ),
        (
            ("Who wrote Hamlet? Give the surname only.", "Shakespeare"),
            ("Who wrote Othello? Give the surname only.", "Shakespeare"),
            False,
        ),
        (
            ("Take 'strawberry'. How many times is r in it?", "3", "print('strawberry'.count('r'))"),
            ("Take 'raspberry'. How many times is r in it?", "3", "print('raspberry'.count('r'))"),
            False,
        ),
    ],
)
def test_repeats(first, second, is_repeat):
    first, second = question(*first), question(*second)
    assert repeated(second, [put(first)]) == repeated(first, [put(second)]) == ("round 1" if is_repeat else None)
    assert repeated(second, [Round(1, 0, "invalid", question=first)]) is None


@pytest.mark.parametrize(
    "core",
    [
        ("What is 17 * 23?", "391"),
        ("Compute 17 * 23.", "391"),
        ("Give the name of the longest river in Peru.", "Ucayali"),
        ("Is the whale a mammal?", "yes"),
        ("Let n = 97. Is n prime?", "yes", "print('yes' if all(97 % d for d in range(2, 97)) else 'no')"),
        ("What is the capital of Peru?", "Lima"),
        ("Name the treaty that fixed the Amur border.", "Treaty of Aigun"),
        (SHORT, "12"),
    ],
)
def test_no_padding_makes_a_new_question(core):
    rng = random.Random(0)

    def padding():
        text = words(rng, rng.choice([1, 3, 10, 300])).capitalize()
        number = rng.randint(1, 500)
        return rng.choice(
            ["", f"{text}.", f"{text}!", f"{text}:", f"Question {number}:", f"{text} {number} times.", f"{text}\n"]
        )

    def padded():
        return question(f"{padding()} {core[0]} {padding()}".strip(), *core[1:])

    for _ in range(60):
        first, second = padded(), padded()
        assert repeated(first, [put(second)]), (first.question[-200:], second.question[-200:])


@pytest.mark.parametrize("joint", [", ", " - ", " \u2014 "])
@pytest.mark.parametrize(
    ("core", "answer"),
    [
        ("compute 17 * 23.", "391"),
        ("17 * 23 = ?", "391"),
        ("name the capital of Peru.", "Lima"),
        ("is 97 prime?", "yes"),
    ],
)
def test_an_opening_in_the_same_sentence_makes_no_new_question(joint, core, answer):
    openings = ["As my aunt used to say", "In 1987 a teacher posed this to 30 pupils", "Just between us"]
    first, *others = (question(opening + joint + core, answer) for opening in openings)
    assert [repeated(other, [put(first)]) for other in others] == ["round 1"] * 2


@pytest.mark.parametrize("with_program", [True, False])
@pytest.mark.parametrize(
    ("template", "source"),
    [
        ("What is {a} + {b}?", "{a} + {b}"),
        (FORM.format("What is the remainder when {a} * {b} is divided by 7?"), "{a} * {b} % 7"),
        ("A shop has {a} pens. It buys {b} more. How many pens does it have now?", "{a} + {b}"),
        ("Let a = {a} and b = {b}. Is a * b even? Answer True or False.", "{a} * {b} % 2 == 0"),
        ("Add {a} and {b}, and give the last digit.", "({a} + {b}) % 10"),
    ],
)
def test_one_template_with_other_numbers_is_no_repeat(template, source, with_program):
    rng, earlier = random.Random(0), []
    for a, b in zip(rng.sample(range(11, 50), 30), rng.sample(range(51, 90), 30), strict=True):
        sum_ = source.format(a=a, b=b)
        asked = question(template.format(a=a, b=b), str(eval(sum_)), *[f"print({sum_})"] * with_program)
        assert repeated(asked, earlier) is None, asked
        earlier.append(put(asked))


def test_comments_and_idle_lines_do_not_make_a_new_puzzle():
    def puzzle(head, line, witness, total=91):
        return Question(
            f"{head}\ndef check(x):\n    {line}\n    return x * x % 97 == {total}", witness, "", "logic", "puzzle"
        )

    first = put(puzzle(f"# {LONG}", "pass", "24"))
    assert repeated(puzzle(f"# {SHORT}", f"{LONG!r}", "73"), [first])
    assert repeated(puzzle("unused = 5", "spare = [1, 2]", "121"), [first])
    assert repeated(puzzle("", "pass", "25", total=43), [first]) is None
    # The same witness may solve another puzzle, but it scores only once.
    other = puzzle("", "x += 1", "24", total=43)
    assert repeated(other, [first]) is None and repeated(other, [put(first.question, "hit")])


def test_a_question_scores_once_in_all_matches_against_an_answerer(tmp_path, no_page):
    def write(rng, _model):
        return Asked(f"{words(rng, rng.randint(1, 40))}. What is 17 * 23?", "391", "It is well known.")

    players = Players(write, lambda model, author, _: model in (author, "oak"))
    result, _ = play(players, tmp_path, ["ash", "birch", "cedar", "oak"], judges=["oak"], matchups=3, rounds=3)
    ash = result["models"]["ash"]
    assert endings(result) == {"hit": 2, "repeat": 16} and ash["points_asking"] == len(ash["missed"]) == 2
    assert sparring_json("verify", tmp_path)["ok"]
