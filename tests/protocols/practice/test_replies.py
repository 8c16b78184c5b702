import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.protocols.practice.replies import read_move, write_move


@pytest.mark.parametrize(
    ("reply", "action", "score"),
    [
        ("Answer: up, Score: 1", "up", 1),
        ("Answer: down, Score: 0\nOn reflection:\nFinal answer: left, score: -2.5.", "left", -2.5),
        ("Answer: A:(1,2), b:(3, 4), Score: 0.75", "A:(1,2), b:(3, 4)", 0.75),
        ("Answer: A:(1,2),\nb:(3,4),\nScore: .5", "A:(1,2), b:(3,4)", 0.5),
        ("Answer: 3, 90, Score: 1/4", "3, 90", 0.25),
        ("Answer: X 0 1; W 1 0, Score: +1", "X 0 1; W 1 0", 1),
        ("**Answer:** cheat, **Score:** \u22121", "cheat", -1),
        ("**Answer: cheat, Score: 3**", "cheat", 3),
        ("**Answer**: **cheat**, **Score**: **3**", "cheat", 3),
        ("*Answer:* _cheat_, *Score:* 3", "cheat", 3),
        ("- Answer: `flag (3,4)`\n- Score: `1e-1`", "flag (3,4)", 0.1),
        ("Answer:\n```text\nup\n```\nScore: 2 (an apple, I hope)", "up", 2),
        ("Answer: up\nIt is safe.\nScore: 0", "up", 0),
        ('Answer: "up". Score: 1', "up", 1),
        ("Answer: <up>, Score: <1>", "up", 1),
        ("Answer: $\\boxed{up}$, Score: \\boxed{2}", "up", 2),
        ("Answer\uff1aup\uff0cScore\uff1a\uff11", "up", 1),
        ("Ans\u200bwer: up, Score: 1", "up", 1),
        ("Answer: set x_1 2**3 * 4, Score: 1", "set x_1 2**3 * 4", 1),
        ("Answer: END, Score: 0", "END", 0),
        ("Answer: flag (1,2) (Score: 0.5)", "flag (1,2)", 0.5),
        ("Answer: up.", "up", None),
        ("Score: 5. Answer: up", "up", None),
        ("Answer: down, Score: 5\nAnswer: up", "up", None),
        *((f"Answer: up, Score: {text}", "up", None) for text in ("high", "NaN", "inf", "1/0", "1,5", "0-1", "50%")),
        *((f"Answer: up, Score: {text}", "up", None) for text in ("", "0 or 1", "1e999", "9" * 400, "1.5.2", "12k")),
    ],
)
def test_the_last_answer_is_read(reply, action, score):
    assert read_move(reply) == (action, score)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I would go up. Score: 1",
        "\\boxed{up}",
        "The answer is up",
        "Answer: , Score: 1",
        "Answer: up, Score: 1\nAnswer:",
        "Answer: <action>, Score: <number>",
        "**Answer:** **Score:** 1",
    ],
)
def test_no_move_is_invented(reply):
    assert read_move(reply) is None


@given(st.text(), st.from_regex(r"[a-z0-9](?:[a-z0-9(),; ]{0,20}[a-z0-9)])?", fullmatch=True), st.integers(-999, 999))
def test_a_move_survives_whatever_comes_before_it(prose, action, quarters):
    assert read_move(f"{prose}\n{write_move(action, quarters / 4)}") == (action, quarters / 4)
