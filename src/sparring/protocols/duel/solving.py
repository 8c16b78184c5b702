"""Every solver plays one version of an environment."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import NamedTuple

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.grading import extract
from sparring.play.checks import play_policy
from sparring.play.environment import Environment
from sparring.play.limits import Meter
from sparring.protocols.duel import baselines
from sparring.protocols.duel.layout import CRASH, PLAYS, PROOFS, SCOUTS, Layout, home, proof_key, scouting_seeds
from sparring.protocols.duel.records import Condition, Crash, Play, Proof, Scouting
from sparring.steps.episode import Episode, Program, commands


class Cell(NamedTuple):
    """One episode to play.

    With `reuse`, all versions of an environment share its scope. The journal then answers each turn up to the
    first that a revision changed, and the model plays on from there: nothing valid is bought again, and no
    play is redrawn for the way that it went.
    """

    key: str
    solver: str
    environment: Environment
    seed: int
    condition: Condition
    version: str
    size_limits: bool


async def play_model(
    run: Run,
    solver: str,
    environment: Environment,
    seed: int,
    hint: str | None,
    size_limits: bool,
    program: Program | None = None,
) -> Episode:
    """With `size_limits`, an environment that shows too much crashes, so that the overflow is not a solver's loss."""
    chat = run.chat(solver, stage="duel.play", system=run.prompt("play", max_turns=environment.max_turns, hint=hint))
    meter = Meter(hint or "", environment.max_turns) if size_limits else None
    episode = Episode(run.sandbox, environment, run.prompt, meter=meter)

    def reply(observation: str) -> Awaitable[Answer[str]]:
        own = program(len(episode.actions)) if program else None
        return chat.say(observation, read=extract.boxed, continues=environment.max_turns > 1, program=own)

    return await episode.play(seed, reply)


async def play_cell(run: Run, cell: Cell) -> Play | None:
    """None if the environment is void, and so not worth paying for."""
    environment = cell.environment
    crashes, code = run.root().scope(*home(environment.name), CRASH), environment.version(False)

    async def play() -> Play:
        spec = run.context.players[cell.solver].spec
        program = None
        if spec.provider == "baseline":
            rates = baselines.slips(spec.remote_name)
            program = await baselines.program(run, rates, environment, cell.seed, cell.condition, cell.solver)
        hint = environment.hint if cell.condition == "hinted" else None
        episode = await play_model(run, cell.solver, environment, cell.seed, hint, cell.size_limits, program)
        if episode.ending == "crashed":
            await crashes.freeze(Crash(cell.solver, cell.seed, commands(episode.actions), episode.error), code)
        return Play(
            cell.solver,
            cell.seed,
            cell.condition,
            cell.version,
            episode.ending,
            episode.actions,
            episode.call,
        )

    if await crashes.peek(Crash, code) and not await run.peek(Play, cell.version):
        return None
    return await run.once(Play, play, cell.version)


async def play_round(
    run: Run, layout: Layout, environment: Environment, round_: int, conditions: Sequence[Condition]
) -> list[Play] | None:
    """All solvers' plays, or None if the environment crashed. Raises Missing when some are lost."""
    wanted = layout.placebo_seeds if "placebo" in conditions else layout.seeds
    seeds = [seed for seed in wanted if await _is_winnable(run.scope(PROOFS), layout, environment, seed)]
    return await _play(run, PLAYS, layout, environment, round_, conditions, dict.fromkeys(layout.solvers, seeds))


async def scout_round(
    run: Run, layout: Layout, environment: Environment, round_: int, scouts: Sequence[str]
) -> list[Play] | None:
    """A sample of plays for the author to learn from: one pair by each scout, on a seed of its own."""
    sample = await run.scope(SCOUTS).freeze(Scouting(list(scouts)))
    seeds: dict[str, list[int]] = {}
    for solver, seed in zip(sample.solvers, scouting_seeds(layout.run_seed, len(sample.solvers)), strict=True):
        if solver in layout.solvers and await _is_winnable(run.scope(PROOFS), layout, environment, seed):
            seeds.setdefault(solver, []).append(seed)
    return await _play(run, SCOUTS, layout, environment, round_, layout.conditions, seeds)


async def _play(
    run: Run,
    scope: str,
    layout: Layout,
    environment: Environment,
    round_: int,
    conditions: Sequence[Condition],
    seeds: Mapping[str, Sequence[int]],
) -> list[Play] | None:
    versions = {condition: layout.version(environment, condition, round_) for condition in conditions}
    again = "" if layout.settings.reuse else f"/{round_}"

    async def solve(solver: str) -> list[Play | None]:
        cells = (
            Cell(
                f"{seed}/{condition}{again}", solver, environment, seed, condition, version, layout.settings.size_limits
            )
            for seed in seeds[solver]
            for condition, version in versions.items()
        )
        width = run.context.players[solver].open_work
        return await run.scope(scope, solver).map(
            play_cell, cells, width=width, hold=solver, calls=environment.max_turns
        )

    plays = [play for each in await run.gather(*map(solve, seeds)) for play in each]
    if await run.scope(CRASH).peek(Crash, environment.version(False)):
        return None
    if None in plays:
        raise Missing(f"plays of {environment.name}")
    return [play for play in plays if play]


async def _is_winnable(run: Run, layout: Layout, environment: Environment, seed: int) -> bool:
    """The gate saw only the seeds of its day, so each seed has its own proof."""

    async def prove() -> Proof:
        return Proof((await play_policy(run.sandbox, environment, seed)).trace.won)

    return not layout.needs_proof(environment) or (await run.once(Proof, prove, proof_key(environment, seed))).won
