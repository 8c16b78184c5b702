"""Runs a protocol from its order to its result."""

import asyncio
import contextlib
import errno
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from sparring.engine.accounts import SUPERSEDED, missing_calls
from sparring.engine.cluster.actors import Cluster, find_cluster
from sparring.engine.cluster.executor import ClusterExecutor
from sparring.engine.config import Config
from sparring.engine.context import Context
from sparring.engine.empty_responses import reopen_empty_responses
from sparring.engine.journal import FILE_NAME
from sparring.engine.local_ledger import LocalLedger
from sparring.engine.locks import DIGESTS, common_locks, holds_secrets, model_digests, updated_locks
from sparring.engine.preflight import preflight
from sparring.engine.private import make_private_folder
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run
from sparring.engine.writer import Writer, disk_trouble
from sparring.errors import InputError, Missing, Stopped
from sparring.loops import run_to_end
from sparring.protocols.base import Protocol, load_protocol
from sparring.report.result import Result
from sparring.results.results import Results
from sparring.runner import sandbox_record
from sparring.runner.arguments import Arguments, Round
from sparring.runner.precision import PRECISION, widest
from sparring.runner.result import build_result, recognise_files, save_result
from sparring.runner.setup import Setup, set_up
from sparring.runner.stored import METRICS, OUT, Execution, StoredRun
from sparring.sandbox import Sandbox
from sparring.text import well_formed

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None
# Entered while calls are being made, to show progress and to take signals.
Watch = Callable[[LocalLedger], contextlib.AbstractAsyncContextManager[object]]

_OUR_NAMES = ("result.json", "report.html", "environments", "drafts")


class Ended(NamedTuple):
    result: Result
    stopped: Stopped | None


class Played(NamedTuple):
    """A run as an execution has just left it."""

    run: StoredRun
    results: Results[Any, Any]
    execution: Execution
    stopped: Stopped | None


async def arun(
    protocol: str | Protocol[Any, Any],
    config: ConfigSource = None,
    *,
    out: str | os.PathLike[str] | None = None,
    models: Sequence[str] = (),
    budget: float | None = None,
    executor: str = "local",
) -> Result:
    """Run or resume a protocol, as the command of that name does.

    Args:
        protocol: A name such as `duel`, or a function that is marked with `@sparring.protocol`.
        config: The path of a TOML file, or the same tables as a mapping.
        out: The run folder; by default `runs/` and the config's name.
        models: More models, each as `provider/model` or `name=provider/model`.
        budget: A hard cap on the whole run, in US dollars.
        executor: `local`, or `ray` to spread the work over the cluster that RAY_ADDRESS names.

    Returns:
        The result, also when the run stopped early: see `Result.complete`.

    Raises:
        InputError: The config or the files are wrong, or a model's first call was rejected.
    """
    named = [models] if isinstance(models, str) else models
    if not isinstance(protocol, str | Protocol):
        raise InputError(f"{protocol!r:.80} is no protocol. Give a name, or mark the function with @sparring.protocol.")
    name, declared = (protocol, None) if isinstance(protocol, str) else (protocol.name, protocol)
    folder = Path(out) if out else None
    arguments = Arguments(name, config, folder, named, budget=budget, executor=executor, declared=declared)
    return (await execute(arguments)).result


def run(
    protocol: str | Protocol[Any, Any],
    config: ConfigSource = None,
    *,
    out: str | os.PathLike[str] | None = None,
    models: Sequence[str] = (),
    budget: float | None = None,
    executor: str = "local",
) -> Result:
    """`arun` for code that is not async. It also works where a loop is running, as in a notebook."""
    return run_to_end(arun(protocol, config, out=out, models=models, budget=budget, executor=executor))


async def execute(arguments: Arguments, watch: Watch | None = None) -> Ended:
    """Run or resume, and write the result."""
    protocol = arguments.declared or load_protocol(arguments.protocol)
    carry_out = cast(Any, protocol.run) if protocol.conducts else _execute
    async with find_cluster(arguments.executor) as cluster:
        return cast(Ended, await carry_out(arguments, watch, cluster))


async def _execute(arguments: Arguments, watch: Watch | None, cluster: Cluster | None) -> Ended:
    async with play(arguments, watch, cluster) as (run, results, execution, stopped):
        try:
            save_result(run, results, result := build_result(run, results, execution))
        except (Stopped, OSError) as error:
            trouble = error if isinstance(error, Stopped) else disk_trouble(arguments.folder, error.strerror)
            stopped = stopped or trouble
            result = build_result(run, results, Execution(False, str(stopped), execution.made, execution.replayed))
        return Ended(result, stopped)


@contextlib.asynccontextmanager
async def play(arguments: Arguments, watch: Watch | None, cluster: Cluster | None) -> AsyncIterator[Played]:
    """One execution, with its journal still open. It validates first, so that bad input leaves no folder behind."""
    folder = arguments.folder
    (arguments.declared or load_protocol(arguments.protocol)).prepare_folder(folder)
    setup = None
    if not (folder / FILE_NAME).exists():
        setup = set_up(arguments, None)
        make_run_folder(folder, setup.protocol.writes)
    with contextlib.closing(Writer(folder)) as journal:
        setup = setup or set_up(arguments, journal)
        config, protocol = setup.config, setup.protocol
        locks = updated_locks(journal, [*common_locks(config), *setup.protocol.all_locks(config)])
        setup.protocol.check_resumable(journal, config)
        if not arguments.round:
            recognise_files(journal)
        digests, held_secrets = model_digests(journal, locks), holds_secrets(journal)
        for model, player in setup.players.items():
            player.digest = digests[model]
        if setup.origin.release == "0.1.0":
            reopen_empty_responses(journal, config.names.keys() - config.programs)
        ledger = LocalLedger(journal, setup.players, config.budget, stores_scores=not protocol.replayed)
        async with Sandbox(config.sandbox) as box:
            stored = {
                "config": config.without_sources(),
                "sources": config.sources,
                "origin": setup.origin,
                "pins": locks,
                PRECISION: setup.precision,
            }
            stored |= {"sandbox": sandbox_record.record(journal, box), DIGESTS: digests}
            stored |= {} if protocol.replayed else {METRICS: protocol.metrics}
            stored |= {OUT: well_formed(str(folder))} if protocol.trains else {}
            journal.set_meta({**stored, **setup.raw.provenance(folder), "execution": Execution()})
            if held_secrets:
                journal.erase_old_values()
            journal.keep_spare_space()
            context = Context(
                setup.players,
                box,
                Prompts(setup.origin.templates),
                settings=config.settings,
                bounds={metric.name: metric.bounds for metric in protocol.metrics},
                counts_repeats=not protocol.replayed,
            )
            if arguments.round:
                complete, stopped = await _play_round(arguments.round, setup, context, ledger, watch, cluster, journal)
            else:
                complete, stopped = await _play(setup, context, ledger, watch, cluster, journal)
        journal.free_spare_space()
        execution = Execution(
            complete, str(stopped) if stopped else None, ledger.made, ledger.replayed, sorted(ledger.asked)
        )
        execution.resumes = stopped is None or stopped.resumes
        run = StoredRun.of(journal)
        results = run.results() if protocol.replayed or ledger.scored else replace(run.results(), scores=[])
        try:
            if protocol.replayed or not ledger.scored:
                with journal.transaction():
                    journal.replace_scores(results)
            # Training goes on without a reply that failed, so that call still counts as missing.
            superseded = {SUPERSEDED: ledger.last_earlier_call} if complete and not protocol.trains else {}
            journal.set_meta({"execution": execution} | superseded)
        except Stopped as error:
            stopped = stopped or error
            execution = Execution(False, str(stopped), ledger.made, ledger.replayed)
        yield Played(run, results, execution, stopped)


async def _play_round(
    asked: Round,
    setup: Setup,
    context: Context,
    ledger: LocalLedger,
    watch: Watch | None,
    cluster: Cluster | None,
    journal: Writer,
) -> tuple[bool, Stopped | None]:
    """What a resting model is not asked is missing to the method, but leaves the round complete."""
    protocol = setup.protocol
    ledger.budget.spent += asked.spent_elsewhere
    ledger.resting = dict.fromkeys(asked.resting, protocol.attempt_stages or ["*"])
    config = protocol.scale.changed(setup.config, asked.played) if protocol.scale else setup.config
    complete, stopped = await _play(replace(setup, config=config), context, ledger, watch, cluster, journal)
    if isinstance(ledger.halted, Stopped):  # also where the round needed no further call
        return complete, ledger.halted
    failed = any(model in setup.players and model not in asked.resting for model, *_ in missing_calls(journal))
    return complete or bool(asked.resting and not stopped and not failed), stopped


def _next_look(setup: Setup, config: Config, journal: Writer) -> Config | None:
    """The config of a run that is not yet precise enough, grown and stored."""
    if (precision := setup.precision) is None:
        return None
    half_width = widest(setup.protocol, StoredRun.of(journal).results())
    if (size := precision.next_size(getattr(config.settings, precision.key), half_width)) is None:
        return None
    grown = setup.design.changed({precision.key: size}).config
    journal.set_meta({"config": grown.without_sources()})
    return grown


async def _play(
    setup: Setup, context: Context, ledger: LocalLedger, watch: Watch | None, cluster: Cluster | None, journal: Writer
) -> tuple[bool, Stopped | None]:
    async def work() -> bool:
        spread = cluster and ClusterExecutor(
            cluster, ledger, context, setup.origin.templates, setup.protocol.driver_only
        )
        async with spread.running() if spread else contextlib.nullcontext(Run(ledger, context)) as run:
            await preflight(run, ledger, spare_local=setup.protocol.trains)
            config: Config | None = setup.config
            while config:
                ledger.counts.clear()
                try:
                    await setup.protocol.run(Run(run.ledger, replace(run.context, settings=config.settings)), config)
                except Missing:
                    return False
                config = _next_look(setup, config, journal) if ledger.complete else None
            return ledger.complete

    try:
        async with watch(ledger) if watch else contextlib.nullcontext():
            complete = await ledger.supervise(work())
    except Stopped as error:
        if isinstance(reason := ledger.halted or error, Stopped):
            return False, reason
        raise reason from None
    finally:
        await asyncio.gather(*(player.model.close() for player in setup.players.values()))
    down = [f"{model} was stopped: {health.down}" for model, health in ledger.health.items() if health.down]
    return complete, Stopped(f"{'; '.join(down).rstrip('.')}.") if down and not complete else None


def make_run_folder(folder: Path, writes: Sequence[str]) -> None:
    if taken := [name for name in (*_OUR_NAMES, *writes) if (folder / name).exists()]:
        raise InputError(f"{folder}: is no run folder, and its '{taken[0]}' would be overwritten. Use another --out.")
    try:
        make_private_folder(folder)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_trouble(folder, error.strerror) from None
        raise InputError(f"{folder}: cannot make the run folder: {error.strerror}.") from None
