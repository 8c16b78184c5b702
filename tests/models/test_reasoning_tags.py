"""A reply may speak of the tags that mark reasoning."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.models.reading import outside_reasoning

TAGS = ("<think>", "</think>")
WHOLE = [
    "No `<think>` block is needed here: \\boxed{72}",
    "No <think> block is needed here: \\boxed{72}",
    "\\boxed{72}, with no ``</think>`` after it",
    "\\boxed{72}. I left out <think> and </think>.",
    'The tag "<think>" opens it, and \u201c</think>\u201d closes it. \\boxed{72}',
    "The tags (<think>) and **</think>** are unused. \\boxed{72}",
    "It is \\boxed{<think>}",
    "<solution>\ndef strip(s):\n    return re.sub(r'<think>.*?</think>', '', s)\n</solution>",
    '<env>\nANSWER = text.split("</think>")[-1]\n</env>',
    '<env>\nFORM = """\n<think>\n{}\n</think>\n"""\n</env>',
    "Here:\n```text\n<think>\nfirst\n</think>\nthen\n```\n\\boxed{72}",
    "```python\n#</think>\nx = 1\n```",
]


@pytest.mark.parametrize("answer", WHOLE)
@pytest.mark.parametrize("reasoning", ["", "<think>Is it \\boxed{6}?</think>", "Is it \\boxed{6}?\n</think>"])
def test_a_tag_in_code_or_in_a_sentence_is_text(reasoning, answer):
    assert outside_reasoning(f"{reasoning}\n{answer}", TAGS) == f"\n{answer}"


@pytest.mark.parametrize(
    ("content", "graded"),
    [
        ("Let me see. <think>Perhaps \\boxed{6}", "Let me see. "),
        ("Well\n<think> perhaps \\boxed{6}", "Well\n"),
        ("Okay <think>perhaps \\boxed{6}", "Okay "),
        ("8, or <think> is it 6? </think>", "8, or "),
        ("<think> it is six </think> the answer is 8", " the answer is 8"),
        ("<think>End with `</think>` then \\boxed{6}", ""),
        ('<think>"6"</think>"8"', '"8"'),
        ("it's 6</think>It's 8", "It's 8"),
        ('say "6</think>The "answer" is 8', 'The "answer" is 8'),
        ("use `x</think>Use `y`", "Use `y`"),
        ("`x`</think>`y`", "`y`"),
        ("```python\n6\n</think>\n```python\n8\n```", "\n```python\n8\n```"),
        ("<think>```\n6</think>\n```\n8\n```", "\n```\n8\n```"),
    ],
)
def test_reasoning_is_still_cut_whatever_it_leaves_open(content, graded):
    assert outside_reasoning(content, TAGS) == graded


PIECES = st.lists(st.sampled_from(["`", "```", '"', '"""', "'", "\n", " ", "a", "\\", "{", "<think>"])).map("".join)


@given(PIECES, st.sampled_from(WHOLE))
def test_a_leading_block_ends_at_its_closing_tag(reasoning, answer):
    assert outside_reasoning(f"<think>{reasoning}</think>\n{answer}", TAGS) == f"\n{answer}"
    assert outside_reasoning(f"<think>{reasoning}", TAGS) == ""
