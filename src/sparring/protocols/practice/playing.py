"""Plays single episodes: an agent's, in which it scores its own steps, and those of a game's reference players."""

from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sparring.engine.asking import Answer
from sparring.engine.ledger import CORE
from sparring.engine.run import Run
from sparring.errors import InputError, Missing
from sparring.models.types import Message
from sparring.play.environment import Environment
from sparring.play.instance import Instance, Policy
from sparring.protocols.practice import baselines
from sparring.protocols.practice.layout import EVALUATE, EVALUATION, EXPLORATION, EXPLORE, SCORE, GameSetup
from sparring.protocols.practice.records import Benchmark, Play, Turn
from sparring.protocols.practice.replies import END, read_move
from sparring.sandbox import Sandbox, SandboxError
from sparring.stats.intervals import Floats
from sparring.steps.episode import Episode
from sparring.text import fingerprint

EPISODES = "episodes"  # what the progress display counts


class Trial(NamedTuple):
    """One episode to play. `checkpoint` is None in exploration."""

    key: str
    setup: GameSetup
    model: str
    pathway: str
    memory: str
    seed: int
    checkpoint: int | None = None


async def play_and_score(run: Run, trial: Trial) -> Play:
    """An episode's score is the sum of its true rewards. One in which the game crashed does not count."""
    stage, phase = (EXPLORE, EXPLORATION) if trial.checkpoint is None else (EVALUATE, EVALUATION)
    play, game = await run.once(Play, partial(_play, run, trial, stage)), trial.setup.key
    failure = {"crashed": "crashed", "too_long": "too long"}.get(play.ending)
    tags = {"game": game, "pathway": trial.pathway, "phase": phase, "checkpoint": trial.checkpoint}
    tags["outcome"] = failure or ("rewarded" if play.score > 0 else "unrewarded")
    value = None if play.ending == "crashed" else play.score
    await run.score(SCORE, value, model=trial.model, unit=f"{game} seed {play.seed}", call=play.call, tags=tags)
    await run.advance(EPISODES, done=1)
    return play


async def _play(run: Run, trial: Trial, stage: str) -> Play:
    """Rewards go into the record, and never into the conversation. The memory is in the system message."""
    environment = trial.setup.environment(stage)
    system = run.prompt("play", max_turns=environment.max_turns, memory=trial.memory)
    chat = run.chat(trial.model, stage=stage, system=system)
    episode = Episode(run.sandbox, environment, run.prompt, end_action=END)
    self_scores: list[float | None] = []

    async def reply(observation: str) -> Answer[str]:
        own = await program([*chat.messages, Message("user", observation)]) if program else None
        answer = await chat.say(observation, read=read_move, continues=True, program=own)
        action, self_score = answer.value or (None, None)
        self_scores.append(self_score)
        return Answer(action, answer.outcome, answer.text, answer.message, answer.call, answer.bought)

    try:
        with baselines.program(run, trial.model, trial.setup) as program:
            await episode.play(trial.seed, reply)
    except Missing:
        if run.live:  # a replay keeps the turns that it got, for `Play.difference` to explain
            raise
    turns = list(map(Turn, episode.actions, self_scores, episode.rewards))
    play = Play(trial.seed, episode.stop or "limit", turns, episode.call, episode.error)
    if stage == EVALUATE:
        return play
    shown = [message.content for message in chat.messages if message.role == "user"]
    return replace(play, shown=shown, closing=episode.observation if turns and turns[-1].reward is not None else "")


async def play_references(run: Run, setup: GameSetup) -> dict[str, Floats]:
    """Each reference player's score on each held-out seed. A player that failed on any is left out."""
    environment, records, found = setup.environment(EVALUATE), run.root().scope(*setup.scope, "references"), {}

    async def score(source: str, seed: int) -> float | None:
        key = fingerprint(environment.version(False), source, seed)
        return (await records.once(Benchmark, partial(_play_reference, run, environment, source, seed), key)).score

    async with run.hold(CORE):
        if run.live:
            await _check_starts(run.sandbox, setup)
        for name, source in setup.game.reference_players.items():
            if None not in (scores := [await score(source, seed) for seed in setup.held_out_seeds]):
                found[name] = np.array(scores, dtype=float)
    return found


async def _play_reference(run: Run, environment: Environment, source: str, seed: int) -> Benchmark:
    score = 0.0
    with Episode(run.sandbox, environment, run.prompt) as episode, Policy(run.sandbox, source) as policy:
        try:
            await episode.start(seed)
            while not episode.stop:
                score += (await episode.step(await policy.act(episode.observation))).reward
        except SandboxError:
            return Benchmark(None)
    return Benchmark(score)


async def _check_starts(box: Sandbox, setup: GameSetup) -> None:
    """Refuse a game that does not start on one of its seeds, before anything is paid for."""
    explored = [setup.exploration_seed(number + 1) for number in range(setup.settings.episodes)]
    for stage, seeds in ((EXPLORE, explored), (EVALUATE, setup.held_out_seeds)):
        with Instance(box, setup.environment(stage)) as instance:
            for seed in seeds:
                try:
                    await instance.reset(seed)
                except SandboxError as error:
                    cause = f"{setup.key} does not start on the seed {seed}: {str(error).rstrip('.')}"
                    raise InputError(f"practice.games: {cause}. `sparring check` tests an environment.") from None
