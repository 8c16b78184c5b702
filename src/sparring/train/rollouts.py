"""Plays many tasks at once on one model, and keeps the very token ids that it read and wrote."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2
from msgspec.structs import replace

from sparring.engine.asking import Answer
from sparring.engine.prompts import Prompts
from sparring.errors import InputError
from sparring.grading import extract
from sparring.models.local_template import ChatTemplate
from sparring.models.local_tools import with_tool_calls
from sparring.models.reading import answer_text, mistake_in
from sparring.models.spec import ModelSpec
from sparring.models.tuning import Passage, add_turn
from sparring.models.types import Message, Outcome, Tool
from sparring.sandbox import Sandbox
from sparring.steps.episode import Ending
from sparring.text import derive_seed
from sparring.train.tasks import Task

# From prompts and a seed to each prompt's reply, which ends with a stop token unless it was cut off.
Sampler = Callable[[list[list[int]], int], list[list[int]]]


@dataclass
class Rollout:
    """One play of a task. `messages` ends with the model's last reply, and `outcomes` has one for each reply."""

    task: Task
    ending: Ending = "crashed"
    error: str = ""
    messages: list[Message] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    worker: int = 0  # the rank of the process that played it

    @property
    def passed(self) -> float | None:
        """1 or 0, or None if the task crashed, which says nothing about the model."""
        return None if self.ending == "crashed" else float(self.ending == "won")

    @property
    def tokens(self) -> int:
        """How many the model wrote."""
        return sum(sum(passage.own) for passage in self.passages)


@dataclass(frozen=True)
class Arena:
    """All that a play needs but its task."""

    spec: ModelSpec
    reader: ChatTemplate
    sampler: Sampler
    sandbox: Sandbox
    prompts: Prompts
    one_sequence: bool = False  # each prompt continues the ids so far, even where the template would rewrite them

    async def play(self, tasks: Sequence[Task], seed: int) -> list[Rollout]:
        """A play of each task. They move turn by turn together, so the order in which steps return changes nothing."""
        players = [_Player(self, Rollout(task)) for task in tasks]
        plays = [asyncio.create_task(player.play()) for player in players]
        try:
            turn = 0
            while asking := [(player, prompt) for player in players if (prompt := await player.next_prompt())]:
                replies = self.sampler([prompt for _, prompt in asking], derive_seed(seed, turn))
                for (player, _), reply in zip(asking, replies, strict=True):
                    player.replies.put_nowait(reply)
                turn += 1
            return await asyncio.gather(*plays)
        finally:
            for play in plays:
                play.cancel()
            await asyncio.gather(*plays, return_exceptions=True)


class _Player:
    """Plays one task. It queues each prompt for the arena's sampler, and waits for the reply."""

    def __init__(self, arena: Arena, rollout: Rollout) -> None:
        self._arena, self._rollout = arena, rollout
        self._prompts: asyncio.Queue[list[int] | None] = asyncio.Queue()
        self.replies: asyncio.Queue[list[int]] = asyncio.Queue()
        self._over = False

    async def play(self) -> Rollout:
        arena, rollout = self._arena, self._rollout
        try:
            rollout.ending, rollout.error = await rollout.task.play(self._ask, arena.sandbox, arena.prompts)
        finally:
            self._prompts.put_nowait(None)
        return rollout

    async def next_prompt(self) -> list[int] | None:
        """None once the play is over."""
        prompt = None if self._over else await self._prompts.get()
        self._over = prompt is None
        return prompt

    async def _ask(
        self, messages: Sequence[Message], read: Callable[[str], Any] = extract.boxed, tools: Sequence[Tool] = ()
    ) -> Answer[Any]:
        message, outcome = await self._reply(messages, tools)
        if tools and outcome == Outcome.ANSWERED:
            message = with_tool_calls(message, self._arena.spec.reasoning_tags[1])
            calls = (replace(call, id=f"call{len(messages):03}{at:02}") for at, call in enumerate(message.tool_calls))
            message = replace(message, tool_calls=tuple(calls))
        text = answer_text(message, self._arena.spec)
        value = read(text) if outcome == Outcome.ANSWERED and text else None
        if outcome == Outcome.ANSWERED and value is None and not message.tool_calls:
            outcome = Outcome.UNPARSED if text else Outcome.EMPTY
        self._rollout.messages = [*messages, message]
        self._rollout.outcomes.append(outcome)
        usable = [call for call in message.tool_calls if not mistake_in(call, tools)]
        return Answer(value, outcome, text, message, 0, True, usable)

    async def _reply(self, messages: Sequence[Message], tools: Sequence[Tool]) -> tuple[Message, Outcome]:
        reader, rollout = self._arena.reader, self._rollout
        try:
            if self._arena.one_sequence and rollout.passages:
                prompt = reader.continued(rollout.passages[0].tokens, messages[len(rollout.messages) :])
            else:
                prompt = reader.encode(messages, tools)
        except (jinja2.TemplateError, ValueError) as error:
            raise InputError(f"The model's chat template failed on {rollout.task.name}: {error}") from None
        if len(prompt) >= reader.window:
            return Message("assistant", ""), Outcome.TOO_LONG
        self._prompts.put_nowait(prompt)
        reply = await self.replies.get()
        add_turn(rollout.passages, prompt, reply)
        if reply and reply[-1] in reader.stops:
            return Message("assistant", reader.decode(reply[:-1])), Outcome.ANSWERED
        return Message("assistant", reader.decode(reply)), Outcome.TRUNCATED
