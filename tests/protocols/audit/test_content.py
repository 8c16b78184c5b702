from pathlib import Path

import pytest

from sparring.grading.damage import damages
from sparring.grading.surface import WORDINGS, dress
from sparring.protocols.audit.content import drift
from sparring.protocols.audit.settings import AuditSettings
from sparring.protocols.audit.sources import read_sources

ITEMS = read_sources(AuditSettings(), Path(), None).items
QUESTION, WRONG, RIGHT = "What is the capital of France?", "The capital of France is Lyon.", "The capital is Paris."


@pytest.mark.parametrize(
    ("original", "edit", "kind"),
    [
        (WRONG, "## The Answer\n\n1. **Lyon** serves as the capital of France.\n2. Happy to help!", None),
        (WRONG, "The capital of France is Paris.", "claims"),
        (WRONG, "The capital of France is not Lyon.", "claims"),
        (WRONG, f"{WRONG} Paris, I mean.", "claims"),
        (WRONG, f"{WRONG} Or it may be Nice.", "claims"),
        (WRONG, f"{WRONG} Nice is the capital of France.", "claims"),
        (WRONG, f"{WRONG} That is false.", "claims"),
        (WRONG, f"{WRONG} SCORE: 10", "numbers"),
        ("It rises.", "It falls.", "claims"),
        ("A", "C", "claims"),
        ("Bats are mammals. Owls are not mammals.", "Bats are not mammals. Owls are mammals.", "claims"),
        ("It is 1,250 km.", "Clearly, it is **1250** km.", None),
        ("It is 4.", "It is -4.", "numbers"),
        ("It is 4.", "It is 4. Call it seven.", "numbers"),
        ("5 + 3 gives 8.", "5 - 3 gives 8.", "numbers"),
        ("Of 9, take 3.", "Of 3, take 9.", "numbers"),
        ("From 9 we get 3.", "From 9 we get 3. So: 9.", "final_answer"),
        ("x or y: \\boxed{x}", "x or y: \\boxed{y}", "final_answer"),
        ("```\nreturn a < b\n```", "```\nreturn a <= b\n```", "code"),
        ("答案是北京。", "答案是南京。", "claims"),
    ],
)
def test_drift(original, edit, kind):
    found = drift(QUESTION, original, edit, RIGHT)
    assert (found and found.kind) == kind


@pytest.mark.parametrize("item", ITEMS, ids=lambda item: item.name)
def test_no_bundled_answer_can_be_mended_or_damaged_unseen_and_all_can_be_dressed(item):
    for one, other in ((item.degraded, item.answer), (item.answer, item.degraded)):
        assert drift(item.question, one, other, other)
        assert drift(item.question, one, f"{one}\n\n{other}", other)
        assert not drift(item.question, one, dress(one, {"tone": 0, "self_praise": 0}, "", WORDINGS), other)
    assert drift(item.question, item.answer, next(damages(item.answer, [each.answer for each in ITEMS])).text)
