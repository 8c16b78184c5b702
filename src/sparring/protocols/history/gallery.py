"""Samples as Markdown. `python -m sparring.protocols.history.gallery` prints the gallery of installed worlds."""

import asyncio
import sys

from sparring.protocols.history.samples import Sample, make_samples
from sparring.protocols.history.schedule import TIERS, Order
from sparring.protocols.history.simulator.operators import OPERATORS
from sparring.protocols.history.simulator.prose import QUESTION
from sparring.protocols.history.simulator.question import FORMAT
from sparring.protocols.history.simulator.writer import FEWEST_RECORDS
from sparring.protocols.history.sources import WorldSource, installed
from sparring.sandbox import Sandbox
from sparring.text import derive_seed

COMMAND = "python -m sparring.protocols.history.gallery > docs/gallery.md"
_EVENTS = 16
_PLAIN = ("span_total", "entity_total", "largest_total", "activity", "largest_entry")  # these need no world's rules
_INTRODUCTION = f"""\
# Gallery of worlds

Each bundled world, with one of its shortest logs, word for word. These questions only filter entries and add them up,
so you can check each answer here. Most others need the world's rules, which open every prompt, as in
[the whole sample](#a-whole-sample) at the end. `sparring generate --world NAME --count 1 --out one.jsonl` writes one.

[worlds.md](worlds.md) says how samples are made, and [history.md](history.md) how models are scored on them. This page
is written by `{COMMAND}`.
"""


async def short_sample(box: Sandbox | None, world: WorldSource) -> Sample:
    """It depends on no other world."""
    operator = min(OPERATORS, key=lambda operator: derive_seed(world.name, operator))
    return (await make_samples(box, world, [Order(world.name, 2, operator, _EVENTS, "gallery")], measured=False))[0]


def as_markdown(sample: Sample) -> str:
    """The opening, the user's turns, the answer and the checklist."""
    opening = sample.messages[0]["content"]
    turns = [f"```text\n{m['content']}\n```" for m in sample.messages if m["role"] == "user"]
    parts = [
        f"## {sample.world}",
        f"{opening.partition(' You will get the log')[0]} The question is `{sample.operator}` ({sample.family}).",
        f"<details><summary>The rules and the opening position</summary>\n\n```text\n{opening}\n```\n\n</details>",
        *turns,
        f"Answer: `{sample.answer}`",
        "\n".join(f"- {item}" for item in sample.checklist),
    ]
    return "\n\n".join(parts) + "\n"


async def _glimpse(world: WorldSource) -> str:
    """What the world is about, and the shortest of a few logs with its question and answer."""
    orders = [Order(world.name, 1, operator, FEWEST_RECORDS, "gallery") for operator in _PLAIN]
    samples = await make_samples(None, world, orders, measured=False)  # a world may put in questions of its own
    sample = min(samples, key=lambda each: (each.operator not in _PLAIN, len(_log(each))))
    about = world.text.partition("\n")[0].strip('"')
    return f"## {world.name}\n\n{about}\n\n```text\n{_log(sample)}\n```\n\nAnswer: `{sample.answer}`\n"


def _log(sample: Sample) -> str:
    """The user's turns as one, without the request for a box."""
    turns = "\n\n".join(message["content"] for message in sample.messages if message["role"] == "user")
    return turns.partition(FORMAT)[0].replace(QUESTION, "")


async def gallery() -> str:
    contents = ", ".join(f"[{name}](#{name})" for name in installed())
    glimpses = [await _glimpse(world) for world in installed().values()]
    order = Order("warehouse", 1, "without_entry", TIERS[1], "gallery")
    (whole,) = await make_samples(None, installed()[order.world], [order], measured=False)
    ending = as_markdown(whole).replace(order.world, "A whole sample", 1)
    return "\n".join([_INTRODUCTION, f"{contents}\n", *glimpses, ending])


if __name__ == "__main__":
    sys.stdout.buffer.write(asyncio.run(gallery()).encode())
