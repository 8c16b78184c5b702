"""Each protocol's demo, run once however many tests and pytest workers read it."""

import fcntl
import json
import os
from pathlib import Path
from typing import NamedTuple

from tests.support.command import sparring

DEMOS = (
    "eval",
    "renew",
    "duel",
    "probe",
    "history",
    "practice",
    "audit",
    "tune",
    "evolve",
    "pipeline",
    "tools",
    "mediate",
)


class Demo(NamedTuple):
    """Others read `folder` too: copy it before changing it. `said` is what the command printed."""

    folder: Path
    result: dict
    said: str


def demo_run(protocol, tmp_path_factory):
    """`sparring demo PROTOCOL`, in a folder that the workers of this session share."""
    base = tmp_path_factory.getbasetemp()
    home = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demos"
    home.mkdir(exist_ok=True)
    printed, folder = home / f"{protocol}.txt", home / "runs" / f"demo-{protocol}"
    with (home / f"{protocol}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not printed.exists():
            printed.write_text(sparring("demo", protocol, cwd=home).stdout, encoding="utf-8")
    return Demo(folder, json.loads((folder / "result.json").read_text("utf-8")), printed.read_text("utf-8"))
