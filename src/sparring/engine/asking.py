"""Makes one call: finds its reply in the journal, or else buys it and commits it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

import msgspec

from sparring.engine.journal import PREFLIGHT, Stored
from sparring.engine.ledger import Call
from sparring.engine.players import Player
from sparring.errors import Missing
from sparring.models.reading import answer_text, mistake_in
from sparring.models.types import Message, Outcome, Request, Tool, ToolCall
from sparring.text import digest, fingerprint

if TYPE_CHECKING:
    from sparring.engine.run import Run

T = TypeVar("T")


@dataclass(frozen=True)
class Answer(Generic[T]):
    """A model's reply.

    Attributes:
        value: What the caller's `read` took from the text. None unless the outcome is `answered`.
        outcome: `answered`, or what was wrong with the reply, such as `truncated` or `refused`.
        text: The reply without its reasoning.
        message: The whole reply, as it joins the conversation.
        call: The call's id in the journal.
        bought: False for a reply from the journal. It may only decide whether to try again.
        tool_calls: The calls that await results. Those that cannot be run are only in `message`.
    """

    value: T | None
    outcome: Outcome
    text: str
    message: Message
    call: int
    bought: bool
    tool_calls: Sequence[ToolCall] = ()


class Verbatim(str):
    """A baseline's `program=` that may change between starts, as when the reference that it sends is mended.

    A stored reply that says otherwise is passed over, and the call is made again at the next position. So a method
    must give it when verifying too.
    """


class _Thread(msgspec.Struct, frozen=True):
    """A conversation so far. Keeping it spares hashing, measuring and storing each message again."""

    messages: list[Message]
    digest: bytes
    words: int = 0
    size: int = 0  # the most tokens that it can take
    call: int | None = None

    def extended(self, added: Sequence[Message], call: int | None) -> "_Thread":
        chain, words, size = self.digest, self.words, self.size
        for message in added:
            chain = digest(chain + f"{message.role}:{message.content}".encode())
            if message.images or message.tool_calls or message.tool_call_id:
                images = [digest(image.data) for image in message.images]
                chain = digest(chain + msgspec.json.encode([images, message.tool_calls, message.tool_call_id]))
            words += 0 if message.role == "assistant" else len(message.content.split())
            size += message.size
        return _Thread([*self.messages, *added], chain, words, size, call)


class Caller:
    """Numbers a series of calls in one scope. The journal finds a call by its scope, its number and its digest.

    With `counts_repeats`, a series that opens as an earlier one in its scope did starts at another number, and so
    gets replies of its own. Without it, the two share their replies.
    """

    def __init__(self, counts_repeats: bool = False) -> None:
        self._counts_repeats = counts_repeats
        self._position, self._conversation = 0, ""
        self._bought: int | None = None
        self._thread: tuple[str, _Thread] | None = None

    async def ask(
        self,
        run: "Run",
        model: str,
        messages: Sequence[Message],
        *,
        stage: str,
        read: Callable[[str], T | None],
        continues: bool,
        program: str | None,
        tools: tuple[Tool, ...] = (),
    ) -> Answer[T]:
        """See `Run.ask`."""
        player, place = run.context.players[model], run.place
        before = self._thread[1] if self._thread and self._thread[0] == model else None
        if before is None or list(messages[: len(before.messages)]) != before.messages:
            before = _Thread([], player.digest)
        added = list(messages[len(before.messages) :])
        asked = before.extended(added, None)
        request_digest = digest(asked.digest + stage.encode() + (msgspec.json.encode(tools) if tools else b""))
        position = self._next_position(run, model, request_digest)
        # Work that holds a slot, or goes on, would wait for a batch at every step.
        single = not continues and before.call is None
        batched = player.spec.batch and single and place.held is None and stage != PREFLIGHT
        cap = player.cap
        call = Call(place.scope, position, request_digest, model, stage, cap or 0, before.call, added, batched, tools)
        # What follows a reply that has only just come cannot be in the journal.
        stored = None if before.call is not None and before.call == self._bought else await run.ledger.recall(call)
        bought, read = stored is None, _remembering(read)
        if stored is None:
            if tools:
                player.require(run.context.name_of(model), "tools")
            if any(message.images for message in added):
                player.require(run.context.name_of(model), "images")
            self._conversation = self._conversation or fingerprint(place.scope)
            request = Request(stage, asked.messages, cap, self._conversation, continues, player.rates, program, tools)
            if batched or place.held == model:
                stored = await _buy(run, player, call, request, asked, read)
            else:
                await run.ledger.acquire_slot(model, place.rank, 1)
                try:
                    stored = await _buy(run, player, call, request, asked, read)
                finally:
                    await run.ledger.release_slot(model, 1)
            self._bought = stored.call
        self._thread = model, asked.extended([stored.message], stored.call)
        text = answer_text(stored.message, player.spec)
        if isinstance(program, Verbatim) and not bought and text != program.strip():
            try:
                return await self.ask(
                    run, model, messages, stage=stage, read=read, continues=continues, program=program, tools=tools
                )
            except Missing:
                if run.live:
                    raise
                self._position -= 1  # the program changed after this work was done, so the stored reply stands
        value = read(text) if stored.outcome == Outcome.ANSWERED else None
        sound = [each for each in stored.message.tool_calls if not mistake_in(each, tools)]
        return Answer(value, stored.outcome, text, stored.message, stored.call, bought, sound)

    def _next_position(self, run: "Run", model: str, request_digest: bytes) -> int:
        if self._counts_repeats and not self._conversation:
            # Two models with the same settings have the same digests, so the model is part of the opening.
            opening = fingerprint(run.place.scope, model, request_digest.hex())
            self._conversation = fingerprint(opening, run.context.openings[opening])
            run.context.openings[opening] += 1
            self._position = int(self._conversation[:9], 16)
        self._position += 1
        return self._position - 1


async def _buy(
    run: "Run", player: Player, call: Call, request: Request, asked: _Thread, read: Callable[[str], object]
) -> Stored:
    ledger, worst = run.ledger, player.worst_of(request, asked.size, call.batched)
    ticket = await ledger.admit(call, worst, run.place.rank)
    batch = functools.partial(ledger.batch, ticket) if call.batched else None
    while (attempt := await player.attempt(request, asked.words, read, batch)).reply.outcome == Outcome.ERROR:
        await ledger.retry(ticket, attempt)
    return Stored(await ledger.commit(ticket, attempt), attempt.reply.message, attempt.reply.outcome)


def _remembering(read: Callable[[str], T]) -> Callable[[str], T]:
    """A new reply is read for its outcome, and then again for its value."""
    values: dict[str, T] = {}
    return lambda text: values[text] if text in values else values.setdefault(text, read(text))
