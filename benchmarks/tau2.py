"""Plays tau2-bench's recorded conversations back through `sparring tools`, and compares the rewards.

python -m benchmarks.tau2 DOMAIN RECORDING: a folder that `sparring import` wrote, and a file of its simulations.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import sparring


def as_reply(message):
    calls = [
        {"id": call["id"], "function": {"name": call["name"], "arguments": json.dumps(call["arguments"])}}
        for call in message.get("tool_calls") or ()
    ]
    return {"content": message["content"], "tool_calls": calls}


def as_row(task):
    """A task as it stood when it was recorded. Some have been edited since."""
    criteria = task["evaluation_criteria"]
    actions = [{"name": each["name"], "arguments": each["arguments"]} for each in criteria["actions"]]
    user = f"[[{task['id']}]] {json.dumps(task['user_scenario'])}"
    return {"id": task["id"], "user": user, "actions": actions, "say": criteria["communicate_info"]}


def main(domain, recording):
    found = json.loads(recording.read_bytes())
    recorded = {each["task_id"]: each for each in found["simulations"]}
    said = {
        role: {task: [m for m in each["messages"][1:] if m["role"] == role] for task, each in recorded.items()}
        for role in ("user", "assistant")
    }

    def player(role):
        def reply(messages):
            # The user finds the task's id in its scenario, and the agent in the user's first words.
            task = messages[0 if role == "user" else 1]["content"].partition("[[")[2].partition("]]")[0]
            turn = sum(message["role"] == "assistant" for message in messages)
            message = said[role][task][turn]
            return f"[[{task}]] " * (turn == 0) + message["content"] if role == "user" else as_reply(message)

        return reply

    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(domain, Path(folder, "domain"))
        rows = "".join(json.dumps(as_row(task)) + "\n" for task in found["tasks"])
        (copy / "tasks.jsonl").write_text(rows, encoding="utf-8")
        table = {"domain": str(copy), "user": "user", "preset": "published", "trials": 1, "count_flawed": True}
        config = {"models": {role: player(role) for role in said}, "tools": table}
        sparring.run("tools", config, out=Path(folder, "run"))
        scores = list(sparring.read_results(Path(folder, "run")))
    rewards = {task: each["reward_info"]["reward"] for task, each in recorded.items()}
    for score in scores:
        print(f"task {score.unit}: {score.tags['outcome']}; recorded {rewards[score.unit]}")
    same = sum(score.value == rewards[score.unit] for score in scores)
    print(f"{same} of {len(recorded)} get the recorded reward")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
