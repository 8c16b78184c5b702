"""Replays a capable model's replies to the real prompts. They are model-written, and no result for any named model."""

from tests.support.exchanges import replay


def test_three_disputes_fail_alone_and_settle_with_a_mediator(tmp_path, no_page):
    table = {"scenarios": ["surgical_error", "upstream_dam"], "brief": "Disputes between landlords and tenants"}
    table |= {"count": 3, "conditions": "composed_reactive", "turns": 8, "screenings": 0}
    result = replay("mediate", "mediate", table, tmp_path, ["seat"], priced=True)
    own = result["models"]["seat"]
    assert result["conditions"]["composed_reactive"]["unmediated"]["value"] < 0.5
    assert (own["endings"], own["gain"]["value"], own["judged_gain"]["value"]) == ({"deal": 3}, 1, 1)
