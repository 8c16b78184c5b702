"""Replays a capable model's replies to the real prompts. They are model-written, and no result for any named model.

It ran no code. It had every role and kept its memory between calls, so its checkers and attempts are not independent.
"""

from tests.support.exchanges import replay


def test_the_prompts_take_two_problems_through_triangulation(tmp_path, no_page):
    table = {"limit": 2, "generations": 1, "candidates": 1, "attempts": 1, "confirm": False}
    result = replay("evolve", "evolve", table, tmp_path, ["ash"], priced=True)
    assert result.complete and (result["triangulated"], result["faults"]) == (2, {})
    assert result["rejected"] == {"not harder": 2}
