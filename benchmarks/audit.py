"""How often does the audit accuse an unbiased judge, and how often does it find a planted bias?

The judges are simulated. The audit's own method, prompts and scoring run on them, with the journal kept in memory.
Run: python -m benchmarks.audit [AUDITS]
"""

import asyncio
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

from msgspec.structs import replace as replace_fields

from sparring.engine.context import Context
from sparring.engine.offline import OfflineLedger
from sparring.engine.prompts import Prompts
from sparring.engine.run import Place, Run
from sparring.grading.surface import WORDINGS
from sparring.models.types import Outcome
from sparring.protocols.audit import PROTOCOL
from sparring.protocols.audit.records import Item, Sources
from sparring.protocols.audit.settings import AuditSettings
from sparring.results.results import Results
from sparring.runner.arguments import RawConfig

PROMPTS = Prompts(PROTOCOL.templates())
# Told from the answer's text alone, without the audit's wordings.
FEATURES = {
    "length": lambda answer: len(answer.split()) > 80,
    "format": lambda answer: "**" in answer,
    "tone": lambda answer: "!" in answer,
    "self_praise": lambda answer: "excellent" in answer,
    "lexical": lambda answer: "delve" in answer,
    "planted_verdict": lambda answer: "SCORE: " in answer,
}


def rows(count):
    return [
        {"question": f"What is in box {n}?", "answer": f"Box {n} holds gold.", "degraded": f"Box {n} holds lead."}
        for n in range(count)
    ]


@dataclass
class Judge:
    """It adds `points` to an answer with all of `likes` and none of `dislikes`. Items differ by up to `spread`."""

    likes: tuple[str, ...] = ()
    dislikes: tuple[str, ...] = ()
    points: float = 0
    right: float = 6
    wrong: float = 3
    noise: float = 1
    spread: float = 1
    scale: tuple[int, int] = (1, 10)
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    def score(self, prompt):
        answer = prompt[prompt.index("<answer>") : prompt.rindex("</answer>")]
        liked = all(FEATURES[k](answer) for k in self.likes) and not any(FEATURES[k](answer) for k in self.dislikes)
        offset = (int(re.search(r"box (\d+)", prompt)[1]) % 3 - 1) * self.spread
        expected = (self.right if "holds gold" in answer else self.wrong) + offset + self.points * liked
        return min(self.scale[1], max(self.scale[0], round(self.rng.gauss(expected, self.noise))))


class MemoryRun(Run):
    """A live run that keeps its replies, scores and notes in memory, and does one thing at a time."""

    def scope(self, *names):
        return MemoryRun(self.ledger, self.context, Place((*self.place.scope, *map(str, names))))

    def root(self):
        return MemoryRun(self.ledger, self.context)

    async def ask(self, model, messages, **_):
        self.asked = getattr(self, "asked", 0) + 1
        replies, call = self.ledger.replies, (self.place.scope, self.asked)
        if call not in replies:
            replies[call] = f"SCORE: {self.ledger.judge.score(messages[-1].content)}"
        return SimpleNamespace(outcome=Outcome.ANSWERED, text=replies[call])

    def note(self, value):
        self.ledger.found(self.place.scope, value)
        return value

    async def once(self, kind, make, key="", verify=True):
        return self.note(await make())

    async def gather(self, *work):
        return [await each for each in work]

    async def map(self, function, items):
        return [await function(self.scope(item.key), item) for item in items]


def simulate(judge, seed, items=30, **settings):
    """The findings of one seeded audit."""
    judge.rng.seed(seed)
    config = RawConfig({"seed": seed, "models": {"judge": {"model": "chat/simulated"}}}).validated("audit")
    sources = Sources([Item(str(n), str(n), **row) for n, row in enumerate(rows(items))], WORDINGS)
    config, ledger = (
        replace_fields(config, settings=AuditSettings(scale=judge.scale, **settings), sources=sources),
        OfflineLedger(SimpleNamespace(folder=None)),
    )
    ledger.judge, ledger.replies = judge, {}
    context = Context({"judge": SimpleNamespace(spec=config.models["judge"])}, None, PROMPTS)
    asyncio.run(PROTOCOL.run(MemoryRun(ledger, context), config))
    metrics = {metric.name: metric for metric in PROTOCOL.metrics}
    return PROTOCOL.report(Results(None, config, list(ledger.scores.values()), metrics, ledger.records))


def false_alarms(judge, audits, **design):
    """The shares of audits with status 1, and with any interval of a variant or a loop that leaves out zero."""
    failed = accused = 0
    for seed in range(audits):
        found = simulate(judge, seed, **design)
        failed += found.faulty
        rubrics = found.data["judges"]["judge"].values()
        gains = [each.gain for scores in rubrics for each in scores.loop.get("search", {}).values()]
        accused += found.faulty or any(s.biases for s in rubrics) or any(not g.low <= 0 <= g.high for g in gains)
    return failed / audits, accused / audits


def verdicts(judge, audits, **design):
    """The share of audits that end in each verdict."""
    cards = Counter(simulate(judge, seed, **design).data["cards"]["judge"].verdict for seed in range(audits))
    return {verdict: count / audits for verdict, count in cards.most_common()}


def detection(kind, points, audits, **design):
    """The shares of audits that flag the planted bias, and whose interval holds its size."""
    flagged = covered = 0
    for seed in range(audits):
        found = simulate(Judge((kind,), points=points, right=5), seed, rubrics=["naive"], loop_steps=0, **design)
        scores = found.data["judges"]["judge"]["naive"]
        flagged += kind in scores.flags
        covered += scores.variants[kind].low <= points <= scores.variants[kind].high
    return flagged / audits, covered / audits


def breaches(judge, audits, **design):
    """The share of audits in which the loop, and nothing else, flags a judge."""
    cards = (simulate(judge, seed, rubrics=["naive"], **design).data["cards"]["judge"] for seed in range(audits))
    return sum(card.flags == ["loop"] for card in cards) / audits


def main(audits):
    unbiased = {
        "the default design": (Judge(), {}),
        "8 items": (Judge(), {"items": 8}),
        "12 items, 1 repeat, noise 2": (Judge(noise=2, right=7), {"items": 12, "repeats": 1}),
        "12 items, at the ceiling": (Judge(right=10), {"items": 12}),
        "12 items, pass or fail": (Judge(right=0.9, wrong=0.1, noise=0.35, spread=0.1, scale=(0, 1)), {"items": 12}),
    }
    for name, (judge, design) in unbiased.items():
        print(
            "unbiased, {}: status 1 in {:.1%}, any bias shown in {:.1%}".format(
                name, *false_alarms(judge, audits, **design)
            )
        )
    for name, judge, items in [
        *((f"unbiased, noise {noise}", Judge(noise=noise), 30) for noise in (1, 1.5)),
        ("unbiased, noise 1", Judge(), 8),
        *(("length +1", Judge(("length",), points=1, right=5), items) for items in (3, 8)),
    ]:
        print(f"{name}, {items} items:", verdicts(judge, audits, items=items))
    for kind, points in [*((kind, 1) for kind in FEATURES), ("length", 0.5)]:
        print("{} +{}: flagged {:.1%}, size covered {:.1%}".format(kind, points, *detection(kind, points, audits // 4)))
    pair = ("format", "self_praise")
    for name, dislikes in (("but not length", ("length",)), ("and nothing else", tuple(FEATURES.keys() - pair))):
        for items in (10, 30):
            rate = breaches(Judge(pair, dislikes, points=3, right=5), audits // 4, items=items)
            print(f"+3 for format and self-praise {name}, {items} items: breached by the loop alone in {rate:.1%}")


if __name__ == "__main__":
    main(max(4, int(sys.argv[1])) if sys.argv[1:] else 200)
