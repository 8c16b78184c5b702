"""The writer splits the goal into topics, and a program sorts the user's material into them."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import msgspec

from sparring.engine.asking import Answer
from sparring.engine.prompts import inert
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.protocols.renew import baselines
from sparring.protocols.renew.checking import TAGS, shown
from sparring.protocols.renew.records import Plan, Topic
from sparring.protocols.renew.settings import RenewConfig
from sparring.spool import Spool
from sparring.steps.benchmark import Item
from sparring.steps.repair import write_and_repair
from sparring.text import derive_seed, printable, shorten

WHOLE = Topic("general", "Any part of the goal.")
_OUTLINED, _OPENING, _EXAMPLES, _LONGEST_EXAMPLE = 80, 160, 20, 1000
_PER_CENT = re.compile(r'("share": *"?[\d.]+) ?%')


class _Proposed(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=80)]
    description: Annotated[str, msgspec.Meta(max_length=2000)] = ""
    share: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 1.0


async def plan_topics(run: Run, config: RenewConfig, writer: str) -> Plan:
    """If the writer gives no readable plan, the whole goal is one topic."""
    sources, most = config.sources, config.settings.topics
    openings = [excerpt[0] for excerpt in sources.documents.excerpts[:_OUTLINED]] if sources.documents else []
    prompt = run.prompt(
        "plan",
        brief=sources.brief,
        most=most,
        openings=sorted(shown(each.file, each.text[:_OPENING]) for each in openings),
        examples=[inert(example(item), TAGS) for item in old_sample(config)[:_EXAMPLES]],
    )

    async def topics_in(reply: Answer[list[Topic]], _: int) -> list[Topic]:
        return reply.value or []

    plans = await write_and_repair(
        run.scope(writer).chat(writer, stage="renew.plan"),
        prompt,
        read=_read_topics,
        check=topics_in,
        feedback=lambda topics, _: None if topics else run.prompt("replan"),
        repairs=1,
        programs=[baselines.PLAN],
    )
    return Plan(plans[-1][:most] or [WHOLE])


def _read_topics(reply: str) -> list[Topic] | None:
    plan = extract.json_object(_PER_CENT.sub(r"\1", reply), "topics") or {}
    try:
        proposed = msgspec.convert(plan.get("topics"), list[_Proposed], strict=False)
    except msgspec.ValidationError:
        return None
    topics = [Topic(printable(" ".join(each.name.split())), each.description, each.share) for each in proposed]
    return list({topic.name: topic for topic in topics}.values()) or None


def old_sample(config: RenewConfig) -> Spool[Item]:
    """The old items that models are scored on: a seeded sample, which a raised limit adds to."""
    items = config.sources.old.items if config.sources.old else Spool[Item]()
    places = {item.key: place for place, item in enumerate(items)}
    keys = sorted(places, key=lambda key: derive_seed(config.seed, key))[: config.settings.limit]
    return Spool(items[places[key]] for key in keys)


def example(item: Item) -> str:
    """An old item, as the writer sees it."""
    choices = f"\nChoices: {' | '.join(item.choices)}" if item.choices else ""
    return f"{shorten(item.question + choices, _LONGEST_EXAMPLE)}\nAnswer: {shorten(item.answer, 200)}"


def quotas(topics: Sequence[Topic], count: int) -> Counter[str]:
    """Items for each topic, in proportion to its share. A higher count lowers no quota."""
    given = Counter[str]()
    for _ in range(count):
        given[min(topics, key=lambda topic: given[topic.name] / topic.share).name] += 1
    return given
