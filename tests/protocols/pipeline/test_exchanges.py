"""Replays a capable model's replies to the real prompts. They are model-written, and no result for any named model."""

from tests.support.exchanges import replay


def test_the_briefs_are_enough_to_write_the_compiler(tmp_path, no_page):
    result = replay("pipeline", "pipeline", {"repeats": 1, "modes": ["cascade"]}, tmp_path, ["ash"], priced=True)
    stages = result["models"]["ash"]["cascade"]["stages"]
    assert [stage["score"]["value"] for stage in stages.values()] == [1] * 6
