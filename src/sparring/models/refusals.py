"""Stops a conversation that a provider will go on refusing."""

from collections.abc import Sequence

from sparring.models.types import Message, Outcome, Reply, Request

IN_A_ROW = 2  # one refusal may be of that reply alone; another shows that the conversation is the cause
_NOT_SENT = "went on with a conversation that had been refused, and were counted as refused without being sent"


def ends_conversation(outcomes: Sequence[Outcome]) -> bool:
    """Whether a conversation whose turns ended so should be given up."""
    return list(outcomes[-IN_A_ROW:]) == [Outcome.REFUSED] * IN_A_ROW


class Refusals:
    """One model's conversations whose last turn was refused."""

    def __init__(self) -> None:
        self._in_a_row: dict[tuple[str, int], int] = {}

    def foregone(self, request: Request) -> Reply | None:
        """The refusal that this call would get, if that is known without paying for it."""
        if self._before(request) < IN_A_ROW:
            return None
        return Reply(Message("assistant", ""), Outcome.REFUSED, "refused earlier", warning=_NOT_SENT, billed=False)

    def note(self, request: Request, reply: Reply) -> None:
        if reply.outcome == Outcome.REFUSED:
            # Anthropic's classifiers, whose word this is, refuse every conversation that holds a refused turn.
            count = IN_A_ROW if reply.finish == "refusal" else self._before(request) + 1
            self._in_a_row[request.conversation, hash(tuple(request.messages))] = count

    def _before(self, request: Request) -> int:
        """A conversation goes on with the reply to its last request and one new message."""
        if not self._in_a_row:
            return 0
        return self._in_a_row.get((request.conversation, hash(tuple(request.messages[:-2]))), 0)
