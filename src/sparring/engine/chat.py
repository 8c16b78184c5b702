"""A conversation with one model."""

import abc
import dataclasses
import functools
import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from sparring.engine.asking import Answer, Caller
from sparring.engine.images import ImageSource, read_image
from sparring.engine.scores import DecidedBy, Score, Vote
from sparring.engine.tools import ToolSource, read_tools, result_text, run_tool
from sparring.errors import InputError
from sparring.models.reading import mistake_in
from sparring.models.types import Message, Outcome, ToolCall
from sparring.text import well_formed

if TYPE_CHECKING:
    from sparring.engine.run import Run

T = TypeVar("T")

_CORRECTIONS = 2  # how often in a row a model is told that none of its tool calls can be run


class Conversation(abc.ABC):
    """An append-only conversation with one model, however its replies are got.

    A tool call that cannot be run, such as one whose arguments are not valid JSON, is never in `reply.tool_calls`.
    The chat itself tells the model what was wrong: beside the other calls' results or, if there are none, at once.
    The third such reply in a row is returned as `unparsed`.

    Attributes:
        messages: All that has been said, in order.
        tools: The definitions that the model is shown.
        last: The latest reply, if there is one.
    """

    def __init__(self, opening: Sequence[Message], tools: Sequence[ToolSource] = ()) -> None:
        self.messages, self.tools = list(opening), read_tools(tools)
        self.last: Answer[Any] | None = None
        self._waiting = False

    @overload
    async def say(
        self, text: str, *, images: Sequence[ImageSource] = ..., continues: bool = ..., program: str | None = ...
    ) -> Answer[str]: ...

    @overload
    async def say(
        self,
        text: str,
        *,
        read: Callable[[str], T | None],
        images: Sequence[ImageSource] = ...,
        continues: bool = ...,
        program: str | None = ...,
    ) -> Answer[T]: ...

    async def say(
        self,
        text: str,
        *,
        read: Callable[[str], Any] = str,
        images: Sequence[ImageSource] | None = None,
        continues: bool | None = None,
        program: str | None = None,
    ) -> Answer[Any]:
        """Send a user's message, and return the model's reply. Both join the conversation.

        Args:
            text: The message.
            read: Takes the reply's `value` from its text. If it returns None, the reply counts as `unparsed`.
            images: PNG, JPEG, GIF or WebP files, each as its path or its bytes.
            continues: Whether more messages are likely, so that caching the prompt pays. By default, a
                conversation that has had one reply is taken to go on.
            program: The reply of the protocol's own baseline player, if the model is one.

        Raises:
            Missing: The service failed, even after retries. The conversation stays as it was.
        """
        if not isinstance(text, str):
            raise InputError(f"chat.say takes the message as text, not {text!r:.80}.")
        if self.last and self.last.tool_calls:
            waiting = ", ".join(call.name for call in self.last.tool_calls)
            raise InputError(f"The model awaits the results of its calls of {waiting}. Use chat.give before chat.say.")
        sources = () if images is None else [images] if isinstance(images, str | bytes | os.PathLike) else images
        message = Message("user", well_formed(text), images=tuple(map(read_image, sources)))
        return await self._ask([*self._results(self.last, {}), message], read, continues, program)

    async def give(
        self, results: Mapping[str, object], *, read: Callable[[str], Any] = str, program: str | None = None
    ) -> Answer[Any]:
        """Send the result of each of the last reply's `tool_calls`, by its id, and return the model's next reply.

        A result that is not text is sent as JSON. If the model called no tool, this returns its last reply again.
        """
        if self.last is None or not isinstance(results, Mapping):
            raise InputError("chat.give takes {call.id: result} for each of the tool_calls of the last reply.")
        awaited = [call.id for call in self.last.tool_calls]
        if set(results) != set(awaited):
            raise InputError(f"chat.give needs a result for each of the ids {awaited}, but got {list(results)!r:.200}.")
        return await self._ask(self._results(self.last, results), read, True, program) if awaited else self.last

    def _results(self, reply: Answer[Any] | None, given: Mapping[str, object]) -> list[Message]:
        """A message for each call in a reply, since providers refuse a conversation that leaves one open."""
        if not (reply and reply.message.tool_calls):
            return []

        def result(call: ToolCall) -> str:
            mistake = mistake_in(call, self.tools)
            return f"Error: {mistake.explanation} The call was not run." if mistake else result_text(given[call.id])

        return [Message("tool", result(call), tool_call_id=call.id) for call in reply.message.tool_calls]

    async def _ask(
        self, added: Sequence[Message], read: Callable[[str], T | None], continues: bool | None, program: str | None
    ) -> Answer[T]:
        if self._waiting:
            raise InputError("A chat takes one message at a time. Await each reply, or start a chat for each question.")
        messages, goes_on = self.messages, self.last is not None if continues is None else continues
        self._waiting = True
        try:
            for _ in range(1 + _CORRECTIONS):
                answer = await self._call([*messages, *added], read, goes_on, program)
                messages = [*messages, *added, answer.message]
                if answer.tool_calls or not answer.message.tool_calls:
                    break
                added, goes_on = self._results(answer, {}), True
            else:
                answer = dataclasses.replace(answer, value=None, outcome=Outcome.UNPARSED)
        finally:
            self._waiting = False
        self.messages, self.last = messages, answer
        return answer

    @abc.abstractmethod
    def _call(
        self, messages: Sequence[Message], read: Callable[[str], T | None], continues: bool, program: str | None
    ) -> Awaitable[Answer[T]]:
        """The model's one reply to these messages."""


class Chat(Conversation):
    """A conversation whose calls go through a run's journal. `Run.chat` makes one.

    Attributes:
        model: The model's id.
        stage: The step of the method that its next calls belong to. Set it where one conversation has several.
    """

    def __init__(
        self, run: "Run", model: str, stage: str, opening: Sequence[Message], tools: Sequence[ToolSource] = ()
    ) -> None:
        super().__init__(opening, tools)
        self._run, self.model, self.stage = run, model, stage
        self._functions = {tool.name: each for tool, each in zip(self.tools, tools, strict=True) if callable(each)}
        self._caller = Caller(counts_repeats=run.context.counts_repeats)

    def _call(
        self, messages: Sequence[Message], read: Callable[[str], T | None], continues: bool, program: str | None
    ) -> Awaitable[Answer[T]]:
        run, stage, tools = self._run, self.stage, self.tools
        return self._caller.ask(
            run, self.model, messages, stage=stage, read=read, continues=continues, program=program, tools=tools
        )

    async def work(
        self,
        text: str,
        *,
        steps: int = 10,
        images: Sequence[ImageSource] = (),
        read: Callable[[str], Any] = str,
        freeze: bool = True,
    ) -> Answer[Any]:
        """`say`, and then run the functions that the model calls and `give` their results, until it answers.

        The functions may be plain or async. If one raises an exception, the model is given its message.

        Args:
            text: The message. `images` and `read` are as for `say`.
            steps: The most rounds of tool calls. If the model needs more, the reply still has `tool_calls`.
            freeze: Store each result, so that a resumed run does not call the function again. Turn it off for
                functions that change Python objects which you score afterwards, since those must be built again.
        """
        if lacking := [tool.name for tool in self.tools if tool.name not in self._functions]:
            raise InputError(f"chat.work has no function to run for the tool '{lacking[0]}'. Use chat.say and give.")
        reply = await self.say(text, read=read, images=images)
        for _ in range(steps):
            if not reply.tool_calls:
                break
            frozen, results = self._run.root().scope("tool results", reply.call), {}
            for call in reply.tool_calls:
                make = functools.partial(run_tool, self._functions[call.name], call)
                results[call.id] = await (frozen.once(str, make, call.id, verify=False) if freeze else make())
            reply = await self.give(results, read=read)
        return reply

    async def score(
        self,
        metric: str,
        value: float | None,
        *,
        item: object = None,
        unit: object = None,
        decided_by: DecidedBy | None = None,
        votes: Sequence[Vote] = (),
        tags: Mapping[str, object] | None = None,
        **more_tags: object,
    ) -> Score:
        """Record a score for this chat's model, with the conversation so far as its evidence. See `Run.score`.

        If the last reply was unusable, the tag `outcome` says how, unless it is given.
        """
        unusable = self.last and self.last.outcome != Outcome.ANSWERED and self.last.outcome.replace("_", " ")
        return await self._run.score(
            metric,
            value,
            model=self.model,
            item=item,
            unit=unit,
            call=self.last.call if self.last else None,
            decided_by=decided_by,
            votes=votes,
            tags={"outcome": unusable or None, **(tags or {}), **more_tags},
        )
