"""The solvers play one version of an environment."""

from collections.abc import Awaitable, Mapping, Sequence
from typing import NamedTuple

from sparring.engine.asking import Answer
from sparring.engine.offline import Misreading
from sparring.engine.run import Run
from sparring.errors import Missing
from sparring.grading import extract
from sparring.models.reading import answer_text
from sparring.play.checks import play_policy
from sparring.play.environment import Environment
from sparring.play.instance import Script, replay
from sparring.play.limits import Meter
from sparring.protocols.duel import baselines
from sparring.protocols.duel.layout import PLAYS, Layout, home
from sparring.protocols.duel.records import Condition, Crash, Play, Proof, Scouting
from sparring.protocols.duel.story import Story
from sparring.steps.episode import Episode, Program, commands

_SCOUTS, _CRASH = "scouts", "crash"
_SCOUTING_OFFSET = 10_000  # past the most seeds that a duel can score
_OTHER_ACTIONS = "the recorded actions are not those of the stored replies"


class Task(NamedTuple):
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
    level: int | None  # in place of the environment's own


async def play_round(run: Run, layout: Layout, story: Story, placebo: bool = False) -> list[Play]:
    """Every solver plays the story's latest version in each condition, or else as the placebo."""
    seeds = [seed for seed in await proven_seeds(run, layout, story) if not placebo or seed in layout.placebo_seeds]
    conditions: Sequence[Condition] = ["placebo"] if placebo else layout.conditions
    plays = await play_all(run, PLAYS, layout, story, conditions, dict.fromkeys(layout.solvers, seeds))
    story.plays += plays
    return plays


async def proven_seeds(run: Run, layout: Layout, story: Story) -> list[int]:
    """The seeds to play in the story's latest version. Its round keeps the others."""
    round_ = story.rounds[-1]
    round_.unproven = [seed for seed in layout.seeds if not await is_winnable(run, layout, round_.environment, seed)]
    return [seed for seed in layout.seeds if seed not in round_.unproven]


async def scout_round(run: Run, layout: Layout, story: Story, scouts: list[str]) -> list[Play]:
    """A sample of plays for the author to learn from: one pair by each scout, on a seed of its own.

    These seeds are never scored. An author keeps what the scouts failed, even by bad luck, so it would look too hard.
    """
    sample = await run.unless_missing(run.scope(_SCOUTS).freeze(Scouting(scouts)))
    seeds: dict[str, list[int]] = {}
    for seed, solver in enumerate(sample.solvers if sample else (), layout.seeds[0] + _SCOUTING_OFFSET):
        if solver in layout.names and await is_winnable(run, layout, story.rounds[-1].environment, seed):
            seeds.setdefault(solver, []).append(seed)
    plays = await play_all(run, _SCOUTS, layout, story, layout.conditions, seeds)
    story.samples += plays
    return plays


async def is_winnable(run: Run, layout: Layout, environment: Environment, seed: int) -> bool:
    """The checks saw only the seeds of their day, so the policy must prove each seed that is played."""

    async def prove() -> Proof:
        return Proof((await play_policy(run.sandbox, environment, seed)).trace.won)

    checked = layout.settings.check or not layout.settings.environments
    if not checked or not layout.wants_policy or environment.policy is None:
        return True
    key = baselines.policy_key(environment, seed)
    proof = await run.unless_missing(run.scope("proofs").once(Proof, prove, key, verify=False))
    return proof is None or proof.won


async def play_all(
    run: Run,
    scope: str,
    layout: Layout,
    story: Story,
    conditions: Sequence[Condition],
    seeds: Mapping[str, list[int]],
    level: int | None = None,
) -> list[Play]:
    """A live run takes an environment no further while a play is missing. Offline, later work is still looked for."""
    environment, versions = story.rounds[-1].environment, story.rounds[-1].versions
    again = "" if layout.settings.reuse else f"/{len(story.rounds) - 1}"

    async def solve(solver: str) -> list[Play | None]:
        tasks = (
            Task(f"{seed}/{each}{again}", solver, environment, seed, each, versions[each], layout.size_limits, level)
            for seed in seeds[solver]
            for each in conditions
        )
        width, calls = run.context.players[solver].open_work, environment.at(level).max_turns
        return await run.scope(scope, solver).map(_play_task, tasks, width=width, hold=solver, calls=calls)

    plays = [play for each in await run.gather(*map(solve, seeds)) for play in each]
    if crash := await run.scope(_CRASH).peek(Crash, environment.version(False)):
        story.status, story.crash = "void", crash
    elif run.live and None in plays:
        raise Missing(f"plays of {environment.name}")
    return [play for play in plays if play]


async def _play_task(run: Run, task: Task) -> Play | None:
    """None if the environment has crashed, and so is not worth paying for."""
    _, solver, environment, seed, condition, version, size_limits, level = task
    crashes, code = run.root().scope(*home(environment.name), _CRASH), environment.version(False)
    environment = environment.at(level)
    level = environment.level if environment.levels else None

    async def play() -> Play:
        name, hint = run.baseline(solver), environment.hint if condition == "hinted" else None
        program = await baselines.program(run, name, solver, environment, seed, condition) if name else None
        episode = await play_model(run, solver, environment, seed, hint, size_limits, program)
        if episode.ending == "crashed":
            await crashes.freeze(Crash(solver, seed, commands(episode.actions), episode.error, level), code)
        return Play(solver, seed, condition, version, episode.ending, episode.actions, episode.call, level)

    async def check() -> str | None:
        fault = await _replay_fault(run, environment, played)
        return fault and type(fault)(f"{environment.name}, {solver}, seed {seed}, {condition}: {fault}.")

    if await crashes.peek(Crash, code):
        return await run.peek(Play, version)
    played = await run.once(Play, play, version, verify=False)
    await run.verify(check, version)
    return played


async def play_model(
    run: Run,
    solver: str,
    environment: Environment,
    seed: int,
    hint: str | None,
    size_limits: bool,
    program: Program | None = None,
    stage: str = "duel.play",
) -> Episode:
    """With `size_limits`, an environment that shows too much crashes, so that the overflow is not a solver's loss."""
    chat = run.chat(solver, stage=stage, system=run.prompt("play", max_turns=environment.max_turns, hint=hint))
    meter = Meter(hint or "", environment.max_turns) if size_limits else None
    episode = Episode(run.sandbox, environment, run.prompt, meter=meter)

    def reply(observation: str) -> Awaitable[Answer[str]]:
        own = program(len(episode.actions)) if program else None
        return chat.say(observation, read=extract.boxed, continues=environment.max_turns > 1, program=own)

    return await episode.play(seed, reply)


async def _replay_fault(run: Run, environment: Environment, play: Play) -> str | None:
    """Sends the recorded actions again. That tells a false record from one that an older release read otherwise."""
    trace = await replay(run.sandbox, environment, Script(play.seed, commands(play.actions)))
    if trace.error:
        return f"the environment failed in the replay: {trace.error}"
    if trace.won != play.passed:
        return f"recorded as {play.ending}, but the replay {'wins' if trace.won else 'does not win'}"
    messages = await run.ledger.transcript(play.call) if play.call else []
    replies = [message for message in messages if message.role == "assistant"]
    if len(replies) != len(play.actions) or not all(map(_could_hold, (r.content for r in replies), play.actions)):
        return _OTHER_ACTIONS
    shown = [message.content for message in messages if message.role == "user"]
    # After an unusable reply, the model was shown our notice and no observation.
    observed = [text for text, last in zip(shown, ["", *play.actions], strict=False) if last is not None]
    if observed != trace.observations[: len(observed)]:
        return "the replay gives other observations than the model was shown"
    read = [extract.boxed(answer_text(reply, run.context.players[play.solver].spec)) for reply in replies]
    same = all(action in (None, found) for action, found in zip(play.actions, read, strict=True))
    return None if same else Misreading(_OTHER_ACTIONS)


def _could_hold(reply: str, action: str | None) -> bool:
    """Whether any reader could have taken the action from the reply: it has the action's letters, in order."""
    rest = iter(reply)
    return all(letter in rest for letter in action or "" if letter.isalnum())
