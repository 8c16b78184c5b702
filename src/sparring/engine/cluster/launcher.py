"""A program that keeps one worker running for each CPU of a Ray cluster, until its input closes.

It is the only process of the driver's that loads Ray, which takes over signals and exits when its cluster dies.
It reads the Terms and writes its news, as lines of JSON.
"""

import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

_POLL_SECONDS = 0.5


def work(terms: list[Any], node: str) -> str | None:
    """Runs on a node, and returns why it cannot take part, if so. It is sent by value, as Sparring may be absent."""
    try:
        from sparring.engine.cluster.worker import main

        return main(terms, node)
    except Exception as error:
        return f"Sparring does not start there ({type(error).__name__}: {error})"


def keep_workers(ray: Any, terms: list[Any], tell: Callable[..., None], dismissed: threading.Event) -> None:
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    # Workers mostly wait for models. Reserving CPUs would stall the cluster's other jobs for hours, or be stalled.
    task = ray.remote(num_cpus=0, max_retries=0, max_calls=1)(work)
    running: dict[Any, str] = {}
    refused: set[str] = set()
    while not dismissed.is_set():
        for ended in ray.wait(list(running), num_returns=len(running), timeout=0)[0] if running else ():
            name = running.pop(ended)
            try:
                cause = ray.get(ended)
            except ray.exceptions.RayError:
                continue  # the driver has seen it die, and it is replaced below if its node lives
            if cause:
                refused.add(name)
                tell(node=name, refused=cause)
        counts = Counter(running.values())
        for node in ray.nodes():
            name = f"{node['NodeManagerAddress']} ({node['NodeID'][:8]})"
            if node["Alive"] and name not in refused:
                pinned = task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False))
                for _ in range(int(node["Resources"].get("CPU", 0)) - counts[name]):
                    running[pinned.remote(terms, name)] = name
        tell(workers=len(running))
        dismissed.wait(_POLL_SECONDS)


def main(address: str) -> None:
    output = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # Ray prints

    def tell(**news: object) -> None:
        print(json.dumps(news), file=output, flush=True)

    def wait_for_dismissal() -> None:
        sys.stdin.read()
        dismissed.set()

    import ray

    os.chdir(os.sep)  # Ray puts this folder on its workers' import path
    try:
        ray.init(address, include_dashboard=False, log_to_driver=False, logging_level="error")
    except Exception as error:
        tell(error=str(error))
        return
    tell(host=ray.util.get_node_ip_address())
    if line := sys.stdin.readline():
        dismissed = threading.Event()
        threading.Thread(target=wait_for_dismissal, daemon=True).start()
        keep_workers(ray, json.loads(line), tell, dismissed)


if __name__ == "__main__":
    main(sys.argv[1])
