"""The reference players' scores on the held-out seeds, which give a game its scale."""

from sparring.engine.ledger import CORE
from sparring.engine.run import Run
from sparring.errors import InputError
from sparring.play.environment import Environment
from sparring.play.instance import Instance, Policy
from sparring.protocols.practice.layout import Arena
from sparring.protocols.practice.records import Benchmark
from sparring.sandbox import Sandbox, SandboxError

SCOPE = "references"


async def prepare(run: Run, arena: Arena) -> bool:
    """See that the game starts, before anything is paid for, and play its reference players."""
    async with run.hold(CORE):
        await _check_starts(run.sandbox, arena)
        benchmarks = run.root().scope(*arena.home, SCOPE)
        for source in arena.references.values():
            for seed in arena.held_out:
                key = arena.benchmark_key(source, seed)
                if not await benchmarks.peek(Benchmark, key):
                    await benchmarks.freeze(await play_reference(run.sandbox, arena.strict, source, seed), key)
    return True


async def _check_starts(box: Sandbox, arena: Arena) -> None:
    explored = [arena.exploration_seed(number + 1) for number in range(arena.settings.episodes)]
    for environment, seeds in ((arena.lenient, explored), (arena.strict, arena.held_out)):
        with Instance(box, environment) as instance:
            for seed in seeds:
                try:
                    await instance.reset(seed)
                except SandboxError as error:
                    cause = f"{arena.game.name} does not start on the seed {seed}: {str(error).rstrip('.')}"
                    raise InputError(f"practice.games: {cause}. `sparring check` tests an environment.") from None


async def play_reference(box: Sandbox, environment: Environment, source: str, seed: int) -> Benchmark:
    score = 0.0
    with Instance(box, environment) as instance, Policy(box, source) as policy:
        try:
            observation = await instance.reset(seed)
            for _ in range(environment.max_turns):
                step = await instance.step(await policy.act(observation))
                observation, score = step.observation, score + step.reward
                if step.over:
                    break
        except SandboxError:
            return Benchmark(None)
    return Benchmark(score)
