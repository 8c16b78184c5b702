"""An agent plays one episode, and scores its own steps."""

from typing import NamedTuple

from sparring.engine.run import Run
from sparring.models.refusals import ends_conversation
from sparring.models.types import Message, Outcome
from sparring.play.environment import Environment
from sparring.play.instance import Instance
from sparring.protocols.practice import baselines
from sparring.protocols.practice.layout import EXPLORE, Arena
from sparring.protocols.practice.records import Ending, Play, Turn
from sparring.protocols.practice.replies import END, read_move
from sparring.sandbox import SandboxError


class Agent(NamedTuple):
    """Who plays, and what it remembers. Practice may change either."""

    model: str
    memory: str = ""


async def play_episode(run: Run, agent: Agent, arena: Arena, seed: int, stage: str) -> Play:
    """Rewards go into the record, and never into the conversation."""
    exploring = stage == EXPLORE
    environment = arena.lenient if exploring else arena.strict
    match = _Match(run, agent, environment, stage)
    ending: Ending
    error = ""
    try:
        with (
            Instance(run.sandbox, environment) as instance,
            baselines.program(run, agent.model, arena) as program,
        ):
            ending = await match.play(instance, await instance.reset(seed), program)
    except SandboxError as failure:
        ending, error = "crashed", str(failure)
    if not exploring:
        return Play(seed, ending, match.turns, match.call, error)
    shown = [message.content for message in match.messages if message.role == "user"]
    return Play(seed, ending, match.turns, match.call, error, shown[: len(match.turns)], match.closing)


class _Match:
    """A conversation that only grows, under a system message that holds the memory, so that prompt caches work."""

    def __init__(self, run: Run, agent: Agent, environment: Environment, stage: str) -> None:
        self._run, self._model, self._limit, self._stage = run, agent.model, environment.max_turns, stage
        self.messages = [Message("system", run.prompt("play", max_turns=self._limit, memory=agent.memory))]
        self.turns: list[Turn] = []
        self.call: int | None = None
        self.closing = ""

    async def play(self, instance: Instance, observation: str, program: baselines.Program | None) -> Ending:
        """An unusable reply costs its turn, and the game never sees it: no move is made up."""
        outcomes: list[Outcome] = []
        for left in reversed(range(self._limit)):
            self.closing = ""
            self.messages.append(Message("user", observation))
            own = await program(self.messages) if program else None
            answer = await self._run.ask(
                self._model, self.messages, stage=self._stage, read=read_move, continues=True, program=own
            )
            self.messages.append(answer.message)
            self.call, move = answer.call, answer.value
            self.turns.append(Turn(*move, None) if move else Turn(None, None, None))
            if answer.outcome == Outcome.TOO_LONG:
                return "too_long"
            outcomes.append(answer.outcome)
            if ends_conversation(outcomes):
                return "refused"
            if move is None:
                observation = self._run.prompt("unusable", outcome=answer.outcome.value, left=left)
                continue
            if move.action == END:
                return "ended"
            step = await instance.step(move.action)
            self.turns[-1] = Turn(*move, step.reward)
            observation = self.closing = step.observation
            if step.over:
                return "over"
        return "limit"
