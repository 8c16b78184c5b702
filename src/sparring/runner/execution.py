"""Runs a protocol from its order to its result."""

import asyncio
import contextlib
import errno
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sparring.engine.accounts import SUPERSEDED
from sparring.engine.cluster.executor import ClusterExecutor
from sparring.engine.cluster.finding import Cluster, find_cluster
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
from sparring.runner import sandbox_record
from sparring.runner.arguments import Arguments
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
    async with find_cluster(arguments.executor) as cluster:
        return await _execute(arguments, watch, cluster)


async def _execute(arguments: Arguments, watch: Watch | None, cluster: Cluster | None) -> Ended:
    """Validate first, so that bad input leaves no folder behind."""
    folder = arguments.folder
    (arguments.declared or load_protocol(arguments.protocol)).prepare_folder(folder)
    setup = None
    if not (folder / FILE_NAME).exists():
        setup = set_up(arguments, None)
        _make_folder(folder, setup.protocol.writes)
    with contextlib.closing(Writer(folder)) as journal:
        setup = setup or set_up(arguments, journal)
        config, protocol = setup.config, setup.protocol
        locks = updated_locks(journal, [*common_locks(config), *setup.protocol.all_locks(config)])
        setup.protocol.check_resumable(journal, config)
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
            complete, stopped = await _play(setup, context, ledger, watch, cluster)
        journal.free_spare_space()
        execution = Execution(
            complete, str(stopped) if stopped else None, ledger.made, ledger.replayed, sorted(ledger.asked)
        )
        run = StoredRun.of(journal)
        results = run.results() if protocol.replayed or ledger.scored else replace(run.results(), scores=[])
        try:
            if protocol.replayed or not ledger.scored:
                with journal.transaction():
                    journal.replace_scores(results)
            # Training goes on without a reply that failed, so that call still counts as missing.
            superseded = {SUPERSEDED: ledger.last_earlier_call} if complete and not protocol.trains else {}
            journal.set_meta({"execution": execution} | superseded)
            result = build_result(run, results, execution)
            save_result(run, results, result)
        except (Stopped, OSError) as error:
            stopped = stopped or (error if isinstance(error, Stopped) else disk_trouble(folder, error.strerror))
            result = build_result(run, results, Execution(False, str(stopped), ledger.made, ledger.replayed))
        return Ended(result, stopped)


async def _play(
    setup: Setup, context: Context, ledger: LocalLedger, watch: Watch | None, cluster: Cluster | None
) -> tuple[bool, Stopped | None]:
    async def work() -> bool:
        spread = cluster and ClusterExecutor(
            cluster, ledger, context, setup.origin.templates, setup.protocol.driver_only
        )
        async with spread.running() if spread else contextlib.nullcontext(Run(ledger, context)) as run:
            await preflight(run, ledger, spare_local=setup.protocol.trains)
            try:
                await setup.protocol.run(run, setup.config)
            except Missing:
                return False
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


def _make_folder(folder: Path, writes: Sequence[str]) -> None:
    if taken := [name for name in (*_OUR_NAMES, *writes) if (folder / name).exists()]:
        raise InputError(f"{folder}: is no run folder, and its '{taken[0]}' would be overwritten. Use another --out.")
    try:
        make_private_folder(folder)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_trouble(folder, error.strerror) from None
        raise InputError(f"{folder}: cannot make the run folder: {error.strerror}.") from None
