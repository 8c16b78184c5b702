"""Runs a protocol from its order to its result."""

import asyncio
import concurrent.futures
import contextlib
import errno
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sparring import files
from sparring.engine.accounts import SUPERSEDED
from sparring.engine.bookkeeper import Bookkeeper
from sparring.engine.cluster.executor import ClusterExecutor
from sparring.engine.cluster.finding import Cluster, find_cluster
from sparring.engine.empty_responses import reopen_empty_responses
from sparring.engine.journal import FILE_NAME
from sparring.engine.pins import DIGESTS, common_pins, holds_secrets, model_digests, updated_pins
from sparring.engine.preflight import preflight
from sparring.engine.private import make_private_folder
from sparring.engine.prompts import Prompts
from sparring.engine.run import Run, Tools
from sparring.engine.writer import Writer, disk_trouble
from sparring.errors import InputError, Stopped
from sparring.protocols import sandbox_record
from sparring.protocols.planning import Order, Plan, make_plan
from sparring.protocols.results import Execution, build_result, recognise_files, save_result
from sparring.report.result import Result
from sparring.sandbox import Sandbox
from sparring.text import well_formed

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None
# Entered while calls are being made, to show progress and to take signals.
Watch = Callable[[Bookkeeper], contextlib.AbstractAsyncContextManager[object]]

_OUR_NAMES = ("result.json", "report.html", "environments", "drafts")


class Ended(NamedTuple):
    result: Result
    stopped: Stopped | None


async def arun(
    protocol: str,
    config: ConfigSource = None,
    *,
    out: str | os.PathLike[str] | None = None,
    models: Sequence[str] = (),
    budget: float | None = None,
    executor: str = "local",
) -> Result:
    """Run or resume a protocol, as the command of that name does.

    Args:
        protocol: Such as `duel`.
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
    order = Order(protocol, config, Path(out) if out else None, named, budget=budget, executor=executor)
    return (await execute(order)).result


def run(
    protocol: str,
    config: ConfigSource = None,
    *,
    out: str | os.PathLike[str] | None = None,
    models: Sequence[str] = (),
    budget: float | None = None,
    executor: str = "local",
) -> Result:
    """`arun` for code that is not async. It also works where a loop is running, as in a notebook."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(arun(protocol, config, out=out, models=models, budget=budget, executor=executor))

    def finish() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop):  # it also closes what the loop leaves behind
            return loop.run_until_complete(task)

    with concurrent.futures.ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(finish).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise


async def execute(order: Order, watch: Watch | None = None) -> Ended:
    async with find_cluster(order.executor) as cluster:
        return await _execute(order, watch, cluster)


async def _execute(order: Order, watch: Watch | None, cluster: Cluster | None) -> Ended:
    """Validate first, so that bad input leaves no folder behind."""
    folder = order.folder
    plan = None
    if not (folder / FILE_NAME).exists():
        plan = make_plan(order, None)
        _make_folder(folder, plan.protocol.writes)
    with contextlib.closing(Writer(folder)) as journal:
        plan = plan or make_plan(order, journal)
        job = plan.job
        pins = updated_pins(journal, [*common_pins(job.config), *plan.protocol.pins(job)])
        plan.protocol.check_resumable(journal, job)
        recognise_files(journal)
        digests, held_secrets = model_digests(journal, pins), holds_secrets(journal)
        for model, player in plan.players.items():
            player.digest = digests[model]
        if plan.origin.release == "0.1.0":
            reopen_empty_responses(journal, job.config.names.keys() - job.config.programs)
        keeper = Bookkeeper(journal, plan.players, job.config.budget)
        async with Sandbox(job.config.sandbox) as box:
            base = well_formed(files.relative(plan.base.resolve(), folder.resolve()))
            stored = {"config": job.config, "sources": job.sources, "origin": plan.origin, "pins": pins}
            stored |= {"sandbox": sandbox_record.record(journal, box), DIGESTS: digests}
            stored["secrets_from"] = well_formed(plan.secrets_from)
            journal.set_meta({**stored, "base": base, "from_file": plan.from_file, "execution": Execution()})
            if held_secrets:
                journal.erase_old_values()
            journal.keep_spare_space()
            tools = Tools(plan.players, box, Prompts(plan.origin.templates))
            complete, stopped = await _play(plan, tools, keeper, watch, cluster)
        journal.free_spare_space()
        execution = Execution(
            complete, str(stopped) if stopped else None, keeper.made, keeper.replayed, sorted(keeper.asked)
        )
        try:
            journal.set_meta({"execution": execution} | ({SUPERSEDED: keeper.last_earlier_call} if complete else {}))
            result = build_result(journal, execution)
            save_result(journal, result)
        except (Stopped, OSError) as error:
            stopped = stopped or (error if isinstance(error, Stopped) else disk_trouble(folder, error.strerror))
            result = build_result(journal, Execution(False, str(stopped), keeper.made, keeper.replayed))
        return Ended(result, stopped)


async def _play(
    plan: Plan, tools: Tools, keeper: Bookkeeper, watch: Watch | None, cluster: Cluster | None
) -> tuple[bool, Stopped | None]:
    async def work() -> bool:
        spread = cluster and ClusterExecutor(cluster, keeper, tools, plan.origin.templates, plan.protocol.homebound)
        async with spread.running() if spread else contextlib.nullcontext(Run(keeper, tools)) as run:
            await preflight(run, keeper)
            return await plan.protocol.play(run, plan.job)

    try:
        async with watch(keeper) if watch else contextlib.nullcontext():
            complete = await keeper.supervise(work())
    except Stopped as error:
        if isinstance(reason := keeper.halted or error, Stopped):
            return False, reason
        raise reason from None
    finally:
        await asyncio.gather(*(player.model.close() for player in plan.players.values()))
    down = [f"{model} was stopped: {health.down}" for model, health in keeper.health.items() if health.down]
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
