"""An agent plays one episode, and scores its own steps."""

from typing import NamedTuple

from msgspec.structs import replace

from sparring.engine.asking import Answer
from sparring.engine.run import Run
from sparring.models.types import Message
from sparring.protocols.practice import baselines
from sparring.protocols.practice.layout import EXPLORE, Arena
from sparring.protocols.practice.records import Play, Turn
from sparring.protocols.practice.replies import END, read_move
from sparring.steps.episode import Episode


class Agent(NamedTuple):
    """Who plays, and what it remembers. Practice may change either."""

    model: str
    memory: str = ""


async def play_episode(run: Run, agent: Agent, arena: Arena, seed: int, stage: str) -> Play:
    """Rewards go into the record, and never into the conversation."""
    environment = arena.lenient if stage == EXPLORE else arena.strict
    system = run.prompt("play", max_turns=environment.max_turns, memory=agent.memory)
    chat = run.chat(agent.model, stage=stage, system=system)
    self_scores: list[float | None] = []

    async def reply(observation: str) -> Answer[str]:
        own = await program([*chat.messages, Message("user", observation)]) if program else None
        answer = await chat.say(observation, read=read_move, continues=True, program=own)
        action, score = answer.value or (None, None)
        self_scores.append(score)
        return Answer(action, answer.outcome, answer.text, answer.message, answer.call, answer.bought)

    with baselines.program(run, agent.model, arena) as program:
        episode = await Episode(run.sandbox, environment, run.prompt, end_action=END).play(seed, reply)
    turns = list(map(Turn, episode.actions, self_scores, episode.rewards))
    play = Play(seed, episode.stop or "limit", turns, episode.call, episode.error)
    if stage != EXPLORE:
        return play
    shown = [message.content for message in chat.messages if message.role == "user"]
    closing = episode.observation if turns and turns[-1].reward is not None else ""
    return replace(play, shown=shown, closing=closing)
