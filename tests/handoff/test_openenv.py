"""OpenEnv's own client and validator, on a server that runs without a container."""

import json
from pathlib import Path

from sparring.content.packs import BUNDLED
from sparring.export.formats import export_run
from tests.support.peers import peer


def test_the_client_plays_and_the_validator_passes(tmp_path):
    export_run(BUNDLED / "slow_fuse", "openenv", tmp_path / "out")
    player, policy = Path(__file__).with_name("openenv_player.py"), BUNDLED / "slow_fuse" / "policy.py"
    report = json.loads(peer("openenv", "python", player, tmp_path / "out", policy, home=tmp_path).stdout)
    first, second, idle = report["plays"]
    assert (report["static"], report["running"]) == ("pass", True)
    assert [(sum(play["rewards"]), play["rewards"][-1]) for play in report["plays"]] == [(1, 1), (1, 1), (0, 0)]
    assert first["opening"] == idle["opening"] != second["opening"]
    assert first["state"].keys() == {"episode_id", "step_count", "task"}
    assert first["state"]["step_count"] == len(first["rewards"])
