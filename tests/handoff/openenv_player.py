"""Serves an export, validates it, and plays it by a policy. It runs in the Python environment that has OpenEnv."""

import importlib
import json
import runpy
import socket
import sys
import threading
from pathlib import Path

import uvicorn
from openenv.cli._validation import validate_running_environment
from openenv.core import GenericEnvClient
from openenv.validation import Level, run_validation

export, policy_file = sys.argv[1:]
sys.path.insert(0, export)
listener = socket.create_server(("127.0.0.1", 0))
url = f"http://127.0.0.1:{listener.getsockname()[1]}"
server = uvicorn.Server(uvicorn.Config(importlib.import_module("server.app").app, log_level="warning"))
threading.Thread(target=server.run, args=([listener],), daemon=True).start()


def play(seed, act):
    """The seed's first observation, its rewards, and the state at the end."""
    with GenericEnvClient(base_url=url, connect_timeout_s=120).sync() as env:
        first = result = env.reset(seed=seed)
        rewards = []
        while not result.done:
            result = env.step({"text": rf"Then: \boxed{{{act(result.observation['text'])}}}"})
            rewards.append(result.reward)
        return {"opening": first.observation["text"], "rewards": rewards, "state": env.state()}


plays = [play(seed, runpy.run_path(policy_file)["Policy"]().act) for seed in (1, 2)] + [play(1, lambda _: "dance")]
report = {
    "plays": plays,
    "static": run_validation(Path(export), max_level=Level.STATIC, skip_build=True).verdict.value,
    "running": validate_running_environment(url, timeout_s=120)["passed"],
}
print(json.dumps(report))
