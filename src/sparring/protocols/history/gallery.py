"""Samples as Markdown. `python -m sparring.protocols.history.gallery` prints the gallery of installed worlds."""

import asyncio
import sys

from sparring.protocols.history.samples import Sample, make_samples
from sparring.protocols.history.schedule import Order
from sparring.protocols.history.simulator.operators import OPERATORS
from sparring.protocols.history.sources import WorldSource, installed
from sparring.sandbox import Sandbox
from sparring.text import derive_seed

COMMAND = "python -m sparring.protocols.history.gallery > docs/gallery.md"
_EVENTS = 16
_INTRODUCTION = f"""\
# Gallery of worlds

One sample of {_EVENTS} events from each bundled world, word for word. [worlds.md](worlds.md) says how samples are made,
and [history.md](history.md) how models are scored on them. This page is written by
`{COMMAND}`.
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


async def gallery() -> str:
    samples = [await short_sample(None, world) for world in installed().values()]
    contents = ", ".join(f"[{sample.world}](#{sample.world})" for sample in samples)
    return "\n".join([_INTRODUCTION, f"{contents}\n", *map(as_markdown, samples)])


if __name__ == "__main__":
    sys.stdout.buffer.write(asyncio.run(gallery()).encode())
