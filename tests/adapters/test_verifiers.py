import json

from tests.support.peers import peer

# `vf-eval`, once for each list of arguments. verifiers is slow to start.
EVALUATE = """
import importlib.metadata, json, sys
(command,) = importlib.metadata.entry_points(group="console_scripts", name="vf-eval")
for arguments in json.loads(sys.argv[1]):
    command.load()(arguments)
"""


def episodes(home, run):
    return [json.loads(line) for line in (home / "outputs" / run / "traces.jsonl").read_text().splitlines()]


def rewards(episodes):
    found = {each["task"]["data"]["name"]: each["traces"][0].get("rewards", {}).get("passed") for each in episodes}
    return {name: reward["score"] for name, reward in found.items() if reward}


def test_packs_and_histories_score_as_sparring_does_and_a_crash_has_no_reward(own, tmp_path):
    local = ["sparring-taskset", "--no-push", "--no-rich", "-m", "ash"]
    local += ["--client.base-url", own.server.url, "--client.api-key-var", "LOCAL_API_KEY"]
    runs = [
        [*local, "--run.name", "pack", "--env.taskset.pack", str(own.pack), "--env.taskset.seeds", "1"],
        [*local, "--run.name", "history", "--env.taskset.tiers", "1", "--env.taskset.count", "4"],
    ]
    peer("verifiers", "python", "-c", EVALUATE, json.dumps(runs), home=tmp_path)

    assert own.shown() == sorted(own.plays + own.questions)
    assert rewards(episodes(tmp_path, "history")) == own.right
    assert rewards(played := episodes(tmp_path, "pack")) == own.passed
    assert [each["task"]["data"]["name"].split("/")[0] for each in played if not each["ok"]] == ["broken"]
