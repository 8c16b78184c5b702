import json
import os

from tests.support.peers import peer


def marks(log):
    return {each["id"]: score["value"] == "C" for each in log["samples"] for score in each["scores"].values()}


def test_both_tasks_score_as_sparring_does_and_a_crash_is_no_loss(own, tmp_path):
    """One command runs both, since Inspect is slow to start. Each task takes the arguments that it knows."""
    arguments = [
        word
        for each in (f"path={os.path.relpath(own.pack, tmp_path)}", "seeds=1", "tiers=1", "count=4")
        for word in ("-T", each)
    ]
    model = ["--model", "openai-api/local/ash", "--model-base-url", own.server.url]
    quietly = ["--log-format", "json", "--display", "none", "--no-log-realtime"]
    peer(
        "inspect-ai",
        "inspect",
        "eval",
        "sparring/pack",
        "sparring/history",
        *arguments,
        *model,
        *quietly,
        home=tmp_path,
    )
    logs = {log["eval"]["task"]: log for log in (json.loads(path.read_text()) for path in tmp_path.glob("logs/*.json"))}

    assert own.shown() == sorted(own.plays + own.questions)
    assert marks(logs["sparring/history"]) == own.right
    assert logs["sparring/history"]["results"]["scores"][0]["metrics"]["accuracy"]["value"] == 0.5
    assert marks(logs["sparring/pack"]) == own.passed
    errors = [each for each in logs["sparring/pack"]["samples"] if each.get("error")]
    assert [each["metadata"]["environment"] for each in errors] == ["broken"]
    assert "ZeroDivisionError" in errors[0]["error"]["message"]
