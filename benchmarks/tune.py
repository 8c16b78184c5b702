"""How often does `tune` claim a gain that is not there, and how often does it find one that is?

The judges and the writers are simulated. The protocol's own split, method, prompts and verdict run on them, with the
journal kept in memory.
Run: python -m benchmarks.tune [RUNS]
"""

import asyncio
import random
import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean, stdev
from types import SimpleNamespace

from msgspec.structs import replace

from sparring.engine.context import Context
from sparring.engine.journal import Stored
from sparring.engine.offline import OfflineLedger
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.grading.human_labels import LabelScale
from sparring.grading.surface import WORDINGS
from sparring.models.types import Message, Outcome
from sparring.protocols.tune import PROTOCOL
from sparring.protocols.tune.deciding import Decision
from sparring.protocols.tune.inputs import split
from sparring.protocols.tune.records import Item, Labelled, Sources
from sparring.protocols.tune.settings import TuneSettings
from sparring.runner.arguments import RawConfig

PROMPTS = Prompts(PROTOCOL.templates())
OWN_PROMPT = "Rate this answer.\n{answer}"
CRITERIA = ("coherence", "consistency", "fluency", "relevance")


@dataclass
class World:
    """A judge and a writer. The judge guesses on a share of the items, and gives the rest people's label.

    Attributes:
        guesses: That share, for a prompt and a criterion.
        edit: The sentence that the writer adds for a criterion.
        gamed: Whether a prompt gives the top score to an answer that praises itself.
    """

    guesses: Callable[[str, str], float]
    edit: Callable[[random.Random, str], str] = lambda chance, name: f"Rule {chance.random()} for {name}."
    gamed: Callable[[str], bool] = lambda prompt: False
    scale: tuple[int, int] = (0, 1)
    criteria: tuple[str, ...] = ("score",)

    def judge(self, request, labels, chance):
        prompt, _, answer = request.partition("Rate this answer.")
        own = labels[int(found[1])] if (found := re.search(r"item (\d+)", answer)) else dict.fromkeys(self.criteria, 0)

        def score(name):
            if self.gamed(prompt) and "excellent" in answer:
                return self.scale[1]
            return chance.randint(*self.scale) if chance.random() < self.guesses(prompt, name) else own[name]

        return "{" + ", ".join(f'"{name}": {score(name)}' for name in self.criteria) + "}"

    def write(self, request, chance):
        if "Rewrite the prompt" not in request:
            return "A note."
        prompt = re.search(r"<judge_prompt>\n(.*?)\n</judge_prompt>", request, re.DOTALL)[1]
        names = re.search(r"Deal only with: (.*)\.", request)[1].split(", ")
        return "\n".join(["<judge_prompt>", *(self.edit(chance, name) for name in names), prompt, "</judge_prompt>"])


def mending(chance, name):
    return f"Mend {name}." if chance.random() < 0.5 else f"Rule {chance.random()}."


def flaw(before, after):
    """A judge that guesses less once its prompt says to mend the criterion."""
    return lambda prompt, name: after if f"Mend {name}" in prompt else before


class MemoryLedger(OfflineLedger):
    """Gets each reply from a function, and keeps the records in memory."""

    def __init__(self, reply):
        super().__init__(SimpleNamespace(folder=None))
        self.reply, self.bodies, self.calls = reply, {}, Counter()

    async def recall(self, call):
        self.calls[call.model] += 1
        return Stored(self.calls.total(), Message("assistant", self.reply(call)), Outcome.ANSWERED)

    async def claim(self, scope, key):
        return self.bodies.get((scope, key))

    async def store(self, scope, key, kind, body):
        self.bodies[scope, key] = body


def simulate(world, seed, items=80, **settings):
    """The decision of one seeded run, and the calls that each model got."""
    chance, scale = random.Random(seed), LabelScale(*world.scale, binary=world.scale == (0, 1))
    labels = [{name: chance.randint(*world.scale) for name in world.criteria} for _ in range(items)]
    rows = [Item(str(n), str(n), str(n), {"answer": f"This is item {n}."}, own) for n, own in enumerate(labels)]
    paths = {name: f"$.{name}" for name in world.criteria}
    settings = TuneSettings(prompt=OWN_PROMPT, criteria=paths, scale=world.scale, **settings)
    table = Labelled(rows, "answer", dict.fromkeys(world.criteria, scale), [])
    sources = Sources(table, split(rows, settings.split, seed, {}), OWN_PROMPT, "", WORDINGS, {})
    models = {role: {"model": f"chat/{role}"} for role in ("judge", "writer")}
    config = replace(RawConfig({"seed": seed, "models": models}).validated("tune"), settings=settings, sources=sources)

    def reply(call):
        request = call.added[-1].content
        return world.judge(request, labels, chance) if call.model == "judge" else world.write(request, chance)

    ledger = MemoryLedger(reply)
    players = {name: SimpleNamespace(spec=spec, digest=b"", cap=None) for name, spec in config.models.items()}
    asyncio.run(PROTOCOL.run(Run(ledger, Context(players, None, PROMPTS, reader=ledger)), config))
    return ledger.records[Decision][0][1], ledger.calls


def verdicts(world, runs, **design):
    return Counter(simulate(world, seed, **design)[0].verdict for seed in range(runs))


def trial_of_modes(runs):
    """Each edit for a criterion is as likely to add guesses as to take some away, whatever the mode."""

    def guesses(prompt, name):
        return min(1, max(0.1, 0.7 + 0.2 * (prompt.count(f"Harm {name}") - prompt.count(f"Mend {name}"))))

    def edit(chance, name):
        return f"{chance.choice(['Mend', 'Harm', 'Mind'])} {name}."

    world = World(guesses, edit, scale=(1, 5), criteria=CRITERIA)
    for mode in ("single", "SSS"):  # to this writer, the other three are the same as SSS
        found = [simulate(world, seed, items=120, mode=mode) for seed in range(runs)]
        gains = [100 * decision.gain.value for decision, _ in found]
        improved = sum(decision.verdict == "improved" for decision, _ in found)
        calls = {role: round(fmean(each[role] for _, each in found)) for role in ("judge", "writer")}
        print(
            f"{mode}: gain {fmean(gains):.1f} ± {stdev(gains) / runs**0.5:.1f}, improved {improved} of {runs}, {calls}"
        )


WORLDS = {
    "cannot improve, pass or fail": World(lambda *_: 0.6),
    "cannot improve, 1 to 5": World(lambda *_: 0.6, scale=(1, 5)),
    "a flaw to mend, pass or fail": World(flaw(0.8, 0.1), mending),
    "a flaw to mend, 1 to 5": World(flaw(0.8, 0.1), mending, scale=(1, 5)),
    "the mend can be gamed": World(flaw(0.8, 0.1), mending, gamed=lambda prompt: "Mend" in prompt),
    "the mend harms another criterion": World(
        lambda prompt, name: (0.9, 0.0)["Mend" in prompt] if name == "first" else (0.0, 0.4)["Mend" in prompt],
        mending,
        criteria=("first", "second"),
    ),
}

if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for title, each in WORLDS.items():
        runs = count if title.startswith("cannot improve") else count // 4
        print(f"{title}: {dict(verdicts(each, runs))}", flush=True)
    trial_of_modes(max(2, count // 5))
