"""A conversation with one model."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from sparring.engine.asking import Answer, Caller
from sparring.engine.scores import DecidedBy, Score, Vote
from sparring.errors import InputError
from sparring.models.types import Message, Outcome
from sparring.text import well_formed

if TYPE_CHECKING:
    from sparring.engine.run import Run

T = TypeVar("T")


class Chat:
    """An append-only conversation with one model. `Run.chat` makes one.

    Attributes:
        model: The model's id.
        stage: The step of the method that its next calls belong to. Set it where one conversation has several.
        messages: All that has been said, in order.
        last: The latest reply, if there is one.
    """

    def __init__(self, run: "Run", model: str, stage: str, opening: Sequence[Message]) -> None:
        self.model, self.messages = model, list(opening)
        self.last: Answer[Any] | None = None
        self._run, self.stage = run, stage
        self._caller = Caller(counts_repeats=run.context.counts_repeats)
        self._waiting = False

    @overload
    async def say(self, text: str, *, continues: bool = ..., program: str | None = ...) -> Answer[str]: ...

    @overload
    async def say(
        self, text: str, *, read: Callable[[str], T | None], continues: bool = ..., program: str | None = ...
    ) -> Answer[T]: ...

    async def say(
        self, text: str, *, read: Callable[[str], Any] = str, continues: bool | None = None, program: str | None = None
    ) -> Answer[Any]:
        """Send a user's message, and return the model's reply. Both join the conversation.

        Args:
            text: The message.
            read: Takes the reply's `value` from its text. If it returns None, the reply counts as `unparsed`.
            continues: Whether more messages are likely, so that caching the prompt pays. By default, a
                conversation that has had one reply is taken to go on.
            program: The reply of the protocol's own baseline player, if the model is one.

        Raises:
            Missing: The service failed, even after retries. The conversation stays as it was.
        """
        if not isinstance(text, str):
            raise InputError(f"chat.say takes the message as text, not {text!r:.80}.")
        return await self._ask([Message("user", well_formed(text))], read, continues, program)

    async def _ask(
        self, added: Sequence[Message], read: Callable[[str], T | None], continues: bool | None, program: str | None
    ) -> Answer[T]:
        if self._waiting:
            raise InputError("A chat takes one message at a time. Await each reply, or start a chat for each question.")
        messages, goes_on = [*self.messages, *added], self.last is not None if continues is None else continues
        self._waiting = True
        try:
            answer = await self._caller.ask(
                self._run, self.model, messages, stage=self.stage, read=read, continues=goes_on, program=program
            )
        finally:
            self._waiting = False
        self.messages, self.last = [*messages, answer.message], answer
        return answer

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
