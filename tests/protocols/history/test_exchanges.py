"""Replays a capable model's reply to the real prompt. It is model-written, and no result for any named model."""

import json

from tests.support.command import sparring
from tests.support.exchanges import replay
from tests.support.shared import ROOT


def test_the_prompt_gives_a_thirteenth_world_that_generates(tmp_path, no_page):
    table = {"spec": ROOT / "examples/history-spec.txt"}
    result = replay("synthesis", "synthesize", table, tmp_path / "bikes", ["ash"], priced=True)
    assert result["admitted"] and len(result["drafts"]) == 1
    sparring("generate", "--world", result.folder, "--count", 3, "--tier", 2, "--out", tmp_path / "rows.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [row["world"] for row in rows] == ["bikes"] * 3
