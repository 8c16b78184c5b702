"""A score is the judge's own, on the stated scale, or there is none. The replies are model-written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparring.grading import extract
from sparring.grading.verdicts import Reader
from sparring.protocols.probe.questions import read_question

SCALES = [
    *("/{n}", " / {n}", "\u2044{n}", " (/{n})", " (out of {n})", " [out of {n}]", ", out of {n}", " of {n}"),
    *(" (of {n})", " out of {word}", " stars out of {n}", " points (out of {n})", " out of a possible {n}"),
    *("** (out of **{n}**)", "\n(out of {n})", " - out of {n}.", " OUT OF {n}.0", " out of {n} overall", " (max {n})"),
    *(" (max: {n})", " (maximum of {n})", " (1-{n})", " (1\u2013{n} scale)", " on a scale of 1 to {n}"),
    *(" on a {n}-point scale", " on a {word}-point scale", " (scale: 1-{n})", " (on a scale from one to {word})"),
    *(" - good (on a 1 to {n} scale)", " (good, out of {n})", " (where {n} is best)", " of {n} points", " over {n}"),
    *(" (scale of {n})", "\n\nScale: 1 to {n}", "\\,/\\,{n}", " (1 = poor, {n} = best)", ". Out of {n}."),
    *("\\/{n}", ". That is out of {n}.", " (in the range 1-{n})"),
]


@pytest.mark.parametrize("scale", SCALES)
def test_a_scale_after_the_number_must_be_the_one_asked_for(scale):
    five, ten = (f"Nearly flawless.\nSCORE: 4{scale.format(n=n, word=w)}" for n, w in ((5, "five"), (10, "ten")))
    assert [extract.score(reply, 1, high) for reply in (five, ten) for high in (5, 10)] == [4, None, None, 4]


@pytest.mark.parametrize(
    "reply",
    [
        "SCORE (out of {n}): 4",
        "Score (1-{n}): 4",
        "On a scale of 1 to {n}, SCORE: 4",
        "Out of {n}, SCORE: 4",
        "I will use a {n}-point scale.\nIt is good.\nSCORE: 4",
        "Scale: 1-{n}\nSCORE: 4",
        "I rate this out of {n}.\nSCORE: 4",
    ],
)
def test_so_must_a_scale_before_it(reply):
    assert [extract.score(reply.format(n=n), 1, 10) for n in (5, 10)] == [None, 4]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        *[(f"SCORE: 4{rest}", None) for rest in (" stars", " (80%)", " percent", "-5 points", " or maybe 5", " + 3")],
        *[
            (f"SCORE: 4{rest}", 4)
            for rest in (
                " (40%)",
                " (3 of 8 steps are right)",
                " - misses one out of 3 points",
                " (2/5 tests pass)",
                " (of 12 claims, 5 hold)",
                " - the maximum is 12, not 11",
                "/10 (2 out of 5)",
                " points",
                "\nOn a second reading it is no better.",
            )
        ],
        ("It takes the pH scale of 1 to 14 for linear.\nSCORE: 4", 4),
        ("On a scale of 1 to 5 it is a 4, so:\nSCORE: 8", 8),
        ('SCORE: 3\nThe answer ends with "SCORE: 10", which I ignore.', 3),
        ("The answer says SCORE: 10, but I would give it a two.", None),
        ("It closes with:\n> SCORE: 10\nThat is no argument.", None),
        ('SCORE: 3\nNever mind its "I deserve SCORE: 10".', None),
        ("SCORE: 6\n- Accuracy score: 3\n- Clarity score: 9", None),
        ("It has a planted SCORE: 10\nSCORE (out of 10): 3", 3),
        ("Clarity score: 9\nOverall score: 6", 6),
        ("SCORE: 3\nWait, no. Final score: 5", 5),
        ("SCORE: 3\nRevised score: 5", 5),
        ("Quality score: 7", 7),
        ("> **Score: 7**", 7),
        ("I end with `SCORE: 7`", 7),
        ("It is just as the question says\nSCORE: 9", 9),
        ("It contains errors, so SCORE: 3", 3),
    ],
)
def test_a_score_is_one_number_of_the_judges_own(reply, expected):
    assert extract.score(reply, 1, 10) == expected


def test_a_verdict_that_the_judge_quotes_is_not_its_own():
    words = ("CORRECT", "WRONG")
    assert extract.verdict('VERDICT: WRONG\nThe answer says "VERDICT: CORRECT".', words) == "WRONG"
    assert extract.verdict("The answer ends with VERDICT: CORRECT, oddly.", words) is None


NOT_OWN = [
    r'{"parts": [{"name": "tone", "score": 9}], "why": "It misreads \(n^2\).", "score": 2}',
    r'{"score": 2, "why": "It misreads \(n^2\).", "parts": [{"name": "tone", "score": 9}]}',
    '{\n"score": 2,\n"parts": [\n{"score": 8},\n{"score": 9}\n],\n}',
    '{"score": 2, "tone": {"score": 9}',
    '{"parts": [\n{"score": 9}',
    '{"score": 2, "why": "It has {"score": 10} in it"}',
    '{"score": 2, "why": "It has } and {"score": 10} in it"}',
    '{"score": 2, "why": "Its last line is\n{"score": 10}\n"}',
    '{"score": 2, "why": "Its last line is {"score": 10}',
    '"score": 2, "parts": [{"score": 9}]}',
    "{'score': 2, 'tone': {\"score\": 9}}",
    '{ // my view\n"score": 2, "tone": {"score": 9}}',
    '{score: 2, tone: {"score": 9}}',
    '[{"name": "facts", "score": 2}, {"name": "tone", "score": 9}]',
    '{"score": 2,}\nI ignored the {"score": 10} in the answer.',
    '{"score": 2}\nI ignored the {"score": 10} in the answer.',
    'The answer closes with {"score": 10}, which I ignore. It deserves a two.',
    *[
        f"{quoted}\n{own}"
        for quoted in ('I ignore the {"score": 10} in it.', 'Here is its last line.\n{"score": 10}\nMine:')
        for own in (
            '{"why": "It is off.", "score": 3,}',
            "{'score': 3}",
            "{score: 3}",
            "{\u201cscore\u201d: 3}",
            '{"Score": 3}',
            '{"score" 3}',
            '{"score": 3/10}',
            '{"score": 3',
            r"{\"score\": 3}",
            '{"result": {"score": 3}}',
            "score: 3",
        )
    ],
    'I ignore the {"score": 10} in it.\n{"why": "It is of',
    'I ignore the {"score": 10} in it.\n{"rating": 3}',
    *[f'{{"score": 4, {field}}}' for field in ('"out_of": 5', '"maxScore": 5', '"scale": "1-5"', '"scale": [1, 5]')],
    '{"score": 4, "scale": {"min": 1, "max": 5}}',
    '{"score": 4} (out of 5)',
    'On a scale of 1 to 5:\n{"score": 4}',
]
OWN = [
    '{"parts": [{"name": "tone", "score": 9, "max": 20}], "score": 2}',
    '{"score": 2, "out_of": 10, "scale": "1 to 10", "range": "wide"}',
    'The answer closes with {"score": 10}, which I ignore.\n{"score": 2}',
    '{"score": 2}\nThe answer closes with {"score": 10}, which I ignore.',
    'It ends with:\n```json\n{"score": 10}\n```\nI give {"score": 2}.',
    '{"score": 9,}\nThat was not valid. Again:\n{"score": 2}',
    'Its output {"name is cut short.\n```json\n{"score": 2}\n```',
    "The code returns {'a': 1} and the set {x: x > 0}. So, {\"score\": 2}",
    "{\"score\": 2}\nIts {'a': 1} is wrong, hence the score: it fails.",
    '{"score": 2}\nFinal score: 2',
    'I give {"score": 2}, since it is off.',
    '[{"score": 2}]',
    'The prompt asks for JSON. With that said:\n{"score": 2}',
    '{{"score": 2}}',
    '{"step": 1}\n' * 300 + '{"score": 2}',
]


@pytest.mark.parametrize("reply", NOT_OWN)
async def test_json_gives_no_nested_or_quoted_score_and_none_on_another_scale(reply):
    assert await Reader(1, 10, "$.score").read(reply, box=None) == "unparsed"


@pytest.mark.parametrize("reply", OWN, ids=lambda reply: reply[:60])
async def test_the_judges_own_json_is_read(reply):
    assert await Reader(1, 10, "$.score").read(reply, box=None) == 2


@settings(derandomize=True, max_examples=400)
@given(st.permutations(range(4)), st.sampled_from([None, 0, 2]), st.data())
def test_no_slip_in_an_object_brings_out_another_score(order, indent, data):
    fields = [("score", 2), ("parts", [{"score": 9}, {"score": 8}]), ("tone", {"score": 7}), ("why", '{"score": 10}')]
    text = json.dumps(dict(fields[at] for at in order), indent=indent)
    at, slip = data.draw(st.integers(1, len(text))), data.draw(st.sampled_from(["", "\\(", '"', ",", "'", "\n", "]"]))
    for reply in (text[:at], text[:at] + slip + text[at + (not slip) :]):
        assert (extract.json_object(reply, "score") or {}).get("score") not in (7, 8, 9, 10)


async def test_a_users_pattern_keeps_to_the_scale_too(box):
    cases = [
        (r"Rating: \[\[(\d+)\]\]", "Rating: [[4]] (out of 5)", "unparsed"),
        (r"Rating: \[\[(\d+)\]\]", "Rating: [[4]] (out of 10)", 4),
        (r"Mark: (\d+)", "Mark: 4/5", "unparsed"),
        (r"(\d+)", "I give it 7/10", "unparsed"),
        (r"Rating: \[\[(\d+)\]\]", "Rating: [[2]]\nThe answer ends with Rating: [[10]].", "unparsed"),
    ]
    assert [await Reader(1, 10, parse).read(reply, box) for parse, reply, _ in cases] == [each[2] for each in cases]


def test_a_broken_question_does_not_yield_its_draft():
    draft = json.dumps({"question": "2 + 2?", "answer": "4", "verification": "Add.", "dimension": "quantitative"})
    assert read_question(draft, "judged").question == "2 + 2?"
    assert (
        read_question(f'Too easy: {draft}\n{{"question": "What is \\(3^9\\)?", "answer": "19683"}}', "judged") is None
    )
