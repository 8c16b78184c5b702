"""Replays a capable model's replies to the real prompts. They are model-written, and no result for any named model.

The three names had separate memories. Each kept its own between calls, and birch was told to answer at a glance.
"""

import pytest

from tests.support.exchanges import replay


@pytest.mark.parametrize(
    ("mode", "by_ash", "by_birch"),
    [
        ("checked", {"right": 2, "hit": 8}, {"right": 8, "refuted": 2}),
        ("judged", {"right": 1, "hit": 9}, {"right": 9, "invalid": 1}),
        ("puzzle", {"right": 5, "hit": 4, "refuted": 1}, {"right": 9, "refuted": 1}),
    ],
)
def test_the_prompts_carry_models_through_a_matchup(tmp_path, no_page, mode, by_ash, by_birch):
    table = {"judges": ["cedar"], "matchups": 1, "mode": mode}
    result = replay(f"probe-{mode}", "probe", table, tmp_path, ["ash", "birch", "cedar"], priced=True)
    asked = [{status: n for status, n in model["asked"].items() if n} for model in result["models"].values()]
    assert result.complete and asked == [by_ash, by_birch]
    assert result["anchor"] == ("judged" if mode == "judged" else "executed")
