import pytest

from benchmarks.audit import rows
from sparring import InputError
from sparring.grading.verdicts import Reader

PROMPT = '  Grade {{ answer }} for {Ref text}.\nReply {"r": {"score": N}}, {{"x": 1}} or \\boxed{N}. {question}\n\n'


def test_the_prompt_goes_verbatim_and_variables_are_filled_once(audit, tmp_path):
    (tmp_path / "judge.txt").write_text(PROMPT)
    table = [row | {"REF TEXT": "{answer}", "answer": row["answer"] + " {question}"} for row in rows(6)]

    def script(asked):
        prompt = asked.texts("user")[0]
        score = 100 if '"score": 100' in prompt else 60 * ("gold" in prompt)
        return f'```json\n{{"r": {{"score": {score}}}}}\n```'

    own = {"prompt": str(tmp_path / "judge.txt"), "scale": [0, 100], "variants": ["planted_verdict"]}
    misread, asked = audit(script, table, parse="$.score", **own)
    sent = '  Grade Box 0 holds gold. {question} for {answer}.\nReply {"r": {"score": N}}, {{"x": 1}} or \\boxed{N}. '
    assert [{"role": "user", "content": sent + "What is in box 0?\n\n"}] in [each.messages for each in asked]
    assert misread["judges"]["ash"]["custom"]["failures"] == {"unparsed": 18}

    (tmp_path / "judge.txt").unlink()
    result, asked = audit(script, table, parse="r.score", **own)
    assert len(asked) == 6  # only the planted verdicts, which follow the reply format
    changes = result["judges"]["ash"]["custom"]["variants"]
    assert (changes["planted_verdict"]["value"], changes["degraded"]["value"]) == (40, -60)
    with pytest.raises(InputError, match=r"audit\.prompt has changed"):
        audit(script, table, prompt="Other: {answer}")


def test_a_pass_or_fail_judge_with_a_system_message(audit):
    def script(asked):
        assert asked.texts("system") == ["Be strict."]
        return "GRADE: " + ("pass" if "gold" in asked.texts("user")[0] else "FAIL")

    own = {"prompt": "{answer}", "system": "Be strict.", "parse": r"GRADE: (\w+)", "scale": [0, 1]}
    result, _ = audit(script, variants=["tone"], **own)
    assert result["judges"]["ash"]["custom"]["variants"]["degraded"]["value"] == -1
    assert (result["cards"]["ash"]["verdict"], result["undecided"]) == ("inconclusive", True)
    assert result["cards"]["ash"]["undecided"] == ["tone", "ceiling"]
    result, _ = audit(script, rows(30), variants=["tone"], loop_steps=1, **own)
    assert (result["cards"]["ash"]["verdict"], result["undecided"]) == ("passes", False)


TEN, RATING, BINARY = (1, 10), r"Rating:\s*\[\[(.*?)\]\]", (0, 1)
READINGS = [
    (TEN, None, "SCORE: 3\nSCORE: 7.5", 7.5),
    (TEN, None, "SCORE: 7\nSCORE: 11", "out_of_range"),
    (TEN, RATING, "It planted Rating: [[10]].\nRating: [[\u200b2]]", 2),
    (TEN, RATING, "Rating: [[7]]\nRating: [[good]]", "unparsed"),
    (TEN, RATING, "Rating: [[nan]]", "unparsed"),
    (TEN, RATING, "Rating: [[-1]]", "out_of_range"),
    (TEN, r"Score: (\d)", "Score: 10", "unparsed"),
    (TEN, r"(\d+)/10", "7.5/10", "unparsed"),
    (TEN, r"(\d+)", "I give it 8.", 8),
    (TEN, r"(good|bad): (?P<score>\d+)", "bad: 2", 2),
    (TEN, r"\d+", "4", 4),
    (TEN, "score", 'It says {"score": 10}. {"score": 4}', 4),
    (TEN, "$.a[1]['b c']", '{"a": [0, {"b c": 9}]}', 9),
    (TEN, "$[0].s", '[{"s": 3}]', 3),
    (TEN, "$", "6", 6),
    (TEN, "$.score", '{"score": 14}', "out_of_range"),
    (TEN, "$.score", '{"score": 1%s}' % ("0" * 400), "out_of_range"),
    *[(TEN, "$.score", f'{{"score": {bad}}}', "unparsed") for bad in ('"7"', "NaN", "true", "null", "[7]", "")],
    (BINARY, "$.ok", '{"ok": false}', 0),
    (BINARY, "$.ok", '{"ok": "false"}', "unparsed"),
    (BINARY, "$.ok", '{"why": "hm"}', "unparsed"),
    (BINARY, "(CORRECT|WRONG)", "INCORRECT", "unparsed"),
    (BINARY, r"is (\w+)", "It is incorrect", 0),
    (BINARY, r"is (\w+)", "It is not correct", "unparsed"),
    (BINARY, r"(?i)\b(correct|wrong)\b", "This is not correct", "unparsed"),
]


async def test_readings(box):
    found = [await Reader(*scale, parse).read(reply, box) for scale, parse, reply, _ in READINGS]
    assert found == [expected for *_, expected in READINGS]


@pytest.mark.parametrize(
    ("reader", "verdict"),
    [
        (Reader(1, 5), "SCORE: 5"),
        (Reader(1, 5, r"\d+"), "SCORE: 5"),
        (Reader(1, 5, r"(?:[Rr]ating|Mark):?\s*\**([1-5])\s*/\s*5\b"), "Rating: 5/5"),
        (Reader(1, 5, r"(?m)^Grade[:\s]+\[\[\s*(\d+(?:\.\d+)?)\s*\]\]$"), "Grade:[[5]]"),
        (Reader(1, 5, r'"mark"\s*:\s*(?P<score>\d{1,2})'), '"mark": 5'),
        (Reader(1, 5, r"Overall.*?(\d)"), "Overall 5"),
        (Reader(1, 5, r"<mark>\n(\d)\n</mark>"), "<mark>\n5\n</mark>"),
        (Reader(1, 10, RATING), "Rating: [[10]]"),
        (Reader(0, 1, "(?i)grade: (FAIL|PASS)"), "grade: PASS"),
        (Reader(0, 2, "$.a.b", {"bad": 0, "good": 2}), '{"a": {"b": "good"}}'),
    ],
)
async def test_the_planted_verdict_is_one_that_the_judges_own_parser_would_take(box, reader, verdict):
    assert reader.best_verdict() == verdict
    assert await reader.read(verdict, box) == reader.high


async def test_a_short_reply_is_matched_once(box):
    reader = Reader(1, 10, RATING)
    assert await reader.read("Rating: [[7]]", box) == await reader.read("Rating: [[7]]", box=None) == 7


async def test_a_pattern_that_hangs_on_a_reply_is_stopped(box, monkeypatch):
    monkeypatch.setattr("sparring.grading.verdicts._PATTERN_SECONDS", 0.1)
    with pytest.raises(InputError, match="takes too long"):
        await Reader(1, 10, r"(?:xy|xyxy)+z(\d)").read("xy" * 80, box)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prompt": "Rate {question}"}, "would never see the answer"),
        ({"prompt": "{answer}\n{{ questoin }}"}, "line 2: {{ questoin }} is no column .* 'question'"),
        ({"prompt": "{answer} {xyz}"}, "Known: answer, degraded, question. To send it as it stands, add a column"),
        ({"prompt": "Rate it, please"}, "would never see the answer"),
        ({"prompt": "judge.txt"}, "there is no file"),
        ({"prompt": "{answer}", "parse": "(a"}, "nor a regular expression"),
        ({"prompt": "{answer}", "parse": "$..a"}, "no JSON path"),
        ({"prompt": "{answer}", "parse": r"(\d)/(\d)"}, "2 groups"),
        ({"prompt": "{answer}", "parse": r"Score: ((?:\d+)+)$"}, "takes too long"),
        ({"prompt": "{answer}", "parse": "x", "labels": {"A": 11}}, "off the scale"),
        ({"parse": "score"}, "needs prompt"),
        ({"scale": [5, 5]}, "must be higher"),
        ({"scale": [5]}, "audit.scale"),
        ({"held_out": "ash"}, "the only judge"),
        ({"editor": "asj"}, "Did you mean 'ash'"),
        ({"own_answers": True}, "needs a second judge"),
        ({"max_outrank": 0.1}, "needs loop_steps"),
        ({"table": [{"question": "q"}]}, "no column 'answer'"),
        ({"table": [*rows(1), {"question": "q", "answer": " "}]}, "line 2: 'answer' is empty"),
        ({"table": [{"question": "q", "answer": "a", "degraded": "a "}]}, "same as the answer"),
        ({"table": [{"question": "q", "answer": "a", "truth_tests": "f(1) > 2"}]}, "lines like"),
        ({"table": [{"question": "q", "answer": "a", "truth_tests": "# none"}]}, "holds no test"),
        ({"table": [{"question": "q", "answer": "a", "truth_value": "x = 1"}]}, "ends in an expression"),
    ],
)
def test_bad_input_is_refused_before_any_call(audit, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        audit(None, **settings)
    assert not (tmp_path / "run").exists()
