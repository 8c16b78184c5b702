"""The instant server, and the config of a duel against it."""

import contextlib
import json
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

HERE = Path(__file__).parent


@contextlib.contextmanager
def instant_server():
    """Its base URL. It runs in a process of its own, whose CPU is not counted."""
    with subprocess.Popen([sys.executable, HERE / "server.py"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.kill()


def calls_served(url):
    with urllib.request.urlopen(f"{url}/count") as response:
        return json.load(response)


def duel_command(folder, url, *, models, environments, concurrency, code="", **settings):
    """Writes a pack and a config into `folder`. The models have a price, so each call is also reserved.

    `code` is added to each environment's source.
    """
    for number in range(environments):
        (home := folder / "pack" / f"counter_{number}").mkdir(parents=True)
        shutil.copy(HERE / "counter.py", home / "env.py")
        with (home / "env.py").open("a", encoding="utf-8") as source:
            source.write(f"\n\nCounterEnv.number = {number}\n{code}")
        (home / "hint.txt").write_text("Only the last turn counts.", encoding="utf-8")
        (home / "env.toml").write_text(f'author = "m{number % models}"\ndomain = "control"\n', encoding="utf-8")
    player = f'model = "chat/instant"\nbase_url = "{url}"\nconcurrency = {concurrency}\n'
    tables = [f"[models.m{n}]\n{player}price = {{ input = 1, output = 4 }}\n" for n in range(models)]
    duel = {"environments": "pack", "check": False, "audit": False, "countermoves": 0, **settings}
    tables.append("[duel]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in duel.items()))
    (folder / "duel.toml").write_text("\n".join(tables), encoding="utf-8")
    return [sys.executable, "-m", "sparring", "duel", folder / "duel.toml", "--out", folder / "run"]
