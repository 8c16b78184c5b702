"""Finds the tasks in a run, a pack, a domain or a file."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from sparring.content.packs import read_pack
from sparring.domains.folder import TOOLS, find_domain, read_domain
from sparring.domains.toolbox import Toolbox
from sparring.errors import InputError
from sparring.export.environments import admitted_environments
from sparring.export.handoff.building import Builder
from sparring.export.handoff.tasks import Task
from sparring.export.request import Export
from sparring.play.environment import Environment
from sparring.protocols.duel.screening import HARMLESS_CHECKS, find_unsound
from sparring.protocols.eval.method import sample as sampled_rows
from sparring.protocols.evolve.inputs import fault_of
from sparring.protocols.evolve.lineage import Line
from sparring.protocols.evolve.problems import read_problems
from sparring.protocols.evolve.settings import EvolveSettings
from sparring.protocols.history import freezing
from sparring.protocols.history.layout import SAMPLES
from sparring.protocols.history.sample_file import index_samples, sample_at
from sparring.protocols.history.samples import Sample
from sparring.protocols.renew.saving import renewal_in
from sparring.protocols.tools.marking import Reference, run_twice
from sparring.protocols.tools.renewal.method import Lineage
from sparring.protocols.tools.settings import ToolsSettings
from sparring.steps.benchmark import read_benchmark
from sparring.tables import read_table
from sparring.text import shorten

_TEST_COLUMNS = {"test", "tests", "test_list", "test_cases", "input_output", "public_tests", "private_tests"}


async def tasks_of_run(build: Builder, export: Export, seeds: int) -> Sequence[Task]:
    """The new tasks of a run that writes some, or else those that it asked."""
    config, results = export.config, export.results
    match config.protocol:
        case "duel" | "author":
            return await build.games(admitted_environments(export), seeds, config.seed)
        case "history":
            keys = (task.slot.key for task in results.records(freezing.Task))
            return build.histories(filter(None, (export.journal.record(Sample, (SAMPLES, key)) for key in keys)))
        case "evolve":
            heads = [
                line.head for line in results.records(Line) if line.head.lineage or not config.settings.generations
            ]
            return await build.codings(heads, config.settings.cpu_seconds)
        case "renew":
            return await build.questions([entry.item() for entry in renewal_in(results).entries])
        case "eval":
            items = [config.sources.benchmark.items[row.position] for row in sampled_rows(config) if not row.copy]
            return await build.questions(items, config.seed if config.settings.shuffle else None)
        case "tools":
            renewed = [lineage.final for lineage in results.records(Lineage) if lineage.final]
            references = renewed if config.settings.renews else results.records(Reference)
            return build.errands(config.sources.domain, references, config.settings)
        case "workflow":  # its folder is the domain, which the user may have edited since
            return await _tasks_in_domain(build, export.journal.folder, sandboxed=True)
    raise InputError(
        f"{export.journal.folder}: this '{config.protocol}' run holds no tasks for {export.format}. "
        "Those of duel, author, history, evolve, renew, eval and tools do."
    )


async def tasks_at(build: Builder, path: Path, seeds: int) -> Sequence[Task]:
    """`bundled` is the bundled pack, and a bundled domain goes by its name."""
    if path.is_file():
        return await _tasks_in_file(build, path)
    if ((folder := find_domain(str(path), path)) / TOOLS).exists():
        return await _tasks_in_domain(build, folder)
    return await build.games(await _sound(build, read_pack(str(path), Path())), seeds)


async def _tasks_in_domain(build: Builder, folder: Path, sandboxed: bool = False) -> Sequence[Task]:
    """Trusted tools are tried again as they are exported, unless they need a Python of their own."""
    domain, settings = await read_domain(folder, sandboxed=sandboxed), ToolsSettings()
    build.warnings += domain.warnings
    async with Toolbox(domain.module, build.box, settings.tool_timeout) as toolbox:
        tasks = build.errands(domain, [await run_twice(None, domain, toolbox, task) for task in domain.tasks], settings)
    if domain.module.python or domain.module.sandboxed:
        return tasks
    return await build.solved(
        tasks, "its reference calls fail once only the folder's Python files lie beside the tools"
    )


async def _sound(build: Builder, pack: Sequence[Environment]) -> list[Environment]:
    unsound = await find_unsound(build.box, pack, HARMLESS_CHECKS)
    for name, problem in unsound.items():
        build.leave_out(name, f"it fails the `{problem.check}` check: {shorten(problem.detail, 300)}")
    return [environment for environment in pack if environment.name not in unsound]


async def _tasks_in_file(build: Builder, path: Path) -> Sequence[Task]:
    """Its columns tell whether it holds histories, programming problems or questions."""
    columns = set[str]()
    with contextlib.suppress(InputError):  # a benchmark's reader knows more layouts, and names what is wrong
        columns = {heading.lower() for heading in read_table(path, []).header}
    if {"messages", "checklist"} <= columns:
        return build.histories(sample_at(path, row) for row in index_samples(path)[0])
    if not columns & _TEST_COLUMNS:
        benchmark = read_benchmark(str(path), Path())
        build.warnings += benchmark.warnings
        return await build.questions(benchmark.items)
    (placed, warnings), cpu, problems = read_problems(path), EvolveSettings().cpu_seconds, []
    build.warnings += warnings
    for _, problem in placed:
        if fault := await fault_of(build.box, problem, cpu):
            build.leave_out(problem.name, fault)
        else:
            problems.append(problem)
    return await build.codings(problems, cpu)
