"""The report and the viewer on a duel of the published size: 12,960 episodes of up to 24 turns.

python -m benchmarks.report [FOLDER]

The plays are made up and written straight to a journal, which is kept in FOLDER and used again.
"""

import contextlib
import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path

import msgspec

from sparring.engine.journal import FILE_NAME
from sparring.engine.ledger import Attempt, Call
from sparring.engine.writer import Writer
from sparring.models.types import Message, Reply, Usage
from sparring.protocols.duel.layout import PLAYS, Layout, home
from sparring.protocols.duel.records import Play
from sparring.runner.arguments import Arguments
from sparring.runner.setup import set_up
from sparring.runner.stored import Execution
from sparring.text import digest
from tests.support import echo
from tests.support.command import COMMAND

SOLVERS, ENVIRONMENTS_EACH, SEEDS, TURNS = 9, 10, 8, 24
WORDS = "the lever opens gate three so north must wait while token b holds a charge and I test each switch"
OPENED = 200


def prose(rng, words):
    return " ".join(rng.choices(WORDS.split(), k=words))


def write_play(journal, rng, layout, environment, solver, seed, condition):
    place = layout.solvers.index(solver)
    won = rng.random() < 0.25 + 0.06 * place + 0.12 * (condition == "hinted")
    scope = (*home(environment.name), PLAYS, solver, f"{seed}/{condition}")
    added = [Message("system", "Made-up instructions. " * 30 + environment.hint * (condition == "hinted"))]
    parent, actions = None, []
    for turn in range(rng.randint(4, TURNS) if won else TURNS):
        actions.append(f"say {rng.randrange(10**6)}")
        said = Message("assistant", f"{prose(rng, 60)} \\boxed{{{actions[-1]}}}", prose(rng, 150) * (place % 2))
        added.append(Message("user", f"Turn {turn + 1}. {prose(rng, 40)}"))
        call = Call(scope, turn, digest(said.content.encode()), solver, "duel.play", 16384, parent, added)
        attempt = Attempt(Reply(said, usage=Usage(300 + 150 * turn, 280)), 0.0004 * (1 + place**1.5), 1.0)
        parent, added = journal.add_call(call, attempt, None, None), []
    version = environment.version(condition == "hinted")
    play = Play(solver, seed, condition, version, "won" if won else "lost", actions, parent)
    journal.add_record(scope, version, "Play", msgspec.json.encode(play).decode())


def write_run(folder):
    names = [f"made_up_model_{number}" for number in range(SOLVERS)]
    models = {name: {"model": f"chat/{name}", "base_url": "http://127.0.0.1:1/v1"} for name in names}
    with tempfile.TemporaryDirectory() as scratch:
        pack = echo.pack(Path(scratch), ENVIRONMENTS_EACH, names)
        config = echo.config(models, pack, seeds=SEEDS, countermoves=0, placebo=False)
        plan = set_up(Arguments("duel", config, folder), None)
    folder.mkdir(parents=True, exist_ok=True)
    config, layout, rng = plan.config, Layout.of(plan.config), random.Random(0)
    with contextlib.closing(Writer(folder)) as journal:
        journal.db.execute("PRAGMA synchronous = OFF")
        journal.set_meta({"config": config.without_sources(), "sources": config.sources, "origin": plan.origin})
        for environment, solver, seed, condition in itertools.product(
            config.sources.pack, layout.solvers, layout.seeds, layout.conditions
        ):
            write_play(journal, rng, layout, environment, solver, seed, condition)
        journal.set_meta({"execution": Execution(complete=True, asked=list(layout.solvers))})


def time_report(folder):
    started, spent = time.perf_counter(), os.times().children_user + os.times().children_system
    subprocess.run([*COMMAND, "report", folder], check=True, capture_output=True)
    spent = os.times().children_user + os.times().children_system - spent
    result, size = json.loads((folder / "result.json").read_text("utf-8")), (folder / "report.html").stat().st_size
    episodes = 2 * sum(solver["coverage"]["played"] for solver in result["solvers"].values())
    print(
        f"{episodes:,} episodes, {result['cost']['calls']:,} calls, {(folder / FILE_NAME).stat().st_size / 1e6:.0f} MB"
    )
    print(f"sparring report: {time.perf_counter() - started:.1f} s ({spent:.1f} s of CPU), {size / 1e6:.1f} MB")
    page = (folder / "report.html").read_text("utf-8")
    return json.loads(page.partition('type="application/json">')[2].partition("</script>")[0])["cases"][-1]["key"]


def time_viewer(folder, first_key):
    started = time.perf_counter()
    with subprocess.Popen([*COMMAND, "view", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as viewer:
        try:
            url = viewer.stdout.readline().strip()
            print(f"sparring view: its address after {time.perf_counter() - started:.2f} s")

            def timed(path, **query):
                asked = time.perf_counter()
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                with opener.open(f"{url}api/{path}?{urllib.parse.urlencode(query)}") as response:
                    return json.load(response), time.perf_counter() - asked

            print(f"the first transcript, asked for at once: {timed('case', key=first_key)[1]:.2f} s")
            listing, seconds = timed("cases")
            print(f"the list of {len(listing['cases']):,} cases: {seconds:.2f} s")
            times = [timed("case", key=case["key"])[1] for case in random.Random(0).sample(listing["cases"], OPENED)]
            print(f"{OPENED} more: median {1000 * statistics.median(times):.0f} ms, worst {1000 * max(times):.0f} ms")
            found, seconds = timed("search", text="say 12345")
            print(f"a search of every text: {seconds:.1f} s, {len(found)} cases")
        finally:
            viewer.terminate()


if __name__ == "__main__":
    run = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(), "published-size")
    if not (run / FILE_NAME).exists():
        write_run(run)
    time_viewer(run, time_report(run))
    print(f"The run is in {run}.")
