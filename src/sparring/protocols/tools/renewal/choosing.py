"""Chooses the sequences of tools that new tasks will follow."""

import msgspec

from sparring.domains.backend import as_json
from sparring.domains.folder import Task
from sparring.domains.sequences import Names, SequenceChooser
from sparring.engine.run import Run
from sparring.grading import extract
from sparring.protocols.tools.renewal.workshop import JUDGE, Workshop
from sparring.text import derive_seed, fingerprint

_SPARES = 2


class Cluster(msgspec.Struct, frozen=True):
    """A medoid, and then the nearest sequences, which may replace it. `example` is shown to the writer."""

    sequences: list[Names]
    example: Task


class Choice(msgspec.Struct, frozen=True):
    clusters: list[Cluster]
    lessons: dict[str, int]


async def choose(run: Run, workshop: Workshop, seed: int) -> list[Cluster]:
    """Each choice is frozen, so raising `write` adds clusters and keeps those that were paid for."""
    settings, domain, tasks = run.settings, workshop.sources.domain, [each.task for each in workshop.given]
    clusters, tools = list[Cluster](), sorted(tool.name for tool in domain.tools)

    async def judge(number: int, batch: list[Names]) -> list[object]:
        keys, chat = [str(n + 1) for n in range(len(batch))], workshop.chat(run.scope(number), workshop.writer, JUDGE)
        program = as_json(dict.fromkeys(keys, 0)) if run.baseline(workshop.writer) else None
        prompt = run.prompt("sequences", sequences=batch)
        reply = await chat.say(prompt, read=lambda text: extract.json_object(text, "1"), program=program)
        return [(reply.value or {}).get(key) for key in keys]

    async def choose_more() -> Choice:
        given = [(domain.start(task), task.actions) for task in tasks]
        chooser = SequenceChooser(tools, workshop.writes, given, settings.length, derive_seed(seed, JUDGE))
        await chooser.train(settings.samples, workshop.toolbox, judge)
        found = chooser.clusters(settings.pool, settings.write - len(clusters), [old.sequences[0] for old in clusters])
        example = max(tasks, key=lambda task: (bool(task.say), len(task.actions)))
        return Choice([Cluster(each[: 1 + _SPARES], example) for each in found], chooser.lessons)

    while len(clusters) < settings.write:
        choice = await run.once(Choice, choose_more, fingerprint(tools, len(clusters)), verify=False)
        if not choice.clusters:
            break
        clusters += choice.clusters
    return clusters[: settings.write]
