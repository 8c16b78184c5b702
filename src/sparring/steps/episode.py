"""A model plays one episode."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from sparring.engine.asking import Answer
from sparring.grading import extract
from sparring.models.refusals import ends_conversation
from sparring.models.types import Message, Outcome
from sparring.play.environment import Environment
from sparring.play.instance import Instance
from sparring.play.limits import Meter
from sparring.sandbox import Sandbox, SandboxError

Ending = Literal["won", "lost", "too_long", "crashed"]
# A baseline's reply on a turn, counted from 0.
Program = Callable[[int], str]


class Seat(Protocol):
    """The part of a `Run` that an episode uses."""

    @property
    def sandbox(self) -> Sandbox: ...

    @property
    def prompt(self) -> Callable[..., str]: ...

    async def ask(
        self,
        model: str,
        messages: Sequence[Message],
        *,
        stage: str,
        read: Callable[[str], str | None],
        continues: bool = False,
        program: str | None = None,
    ) -> Answer[str]: ...


class Episode(NamedTuple):
    """One action a turn, None where the reply gave none. `call` is the last, and leads to the transcript."""

    ending: Ending
    actions: list[str | None]
    call: int | None
    error: str = ""


async def play_episode(
    run: Seat,
    model: str,
    environment: Environment,
    seed: int,
    *,
    system: str,
    stage: str,
    program: Program | None,
) -> Episode:
    """An unusable reply costs its turn, and the environment never sees it: no move is made up.

    The protocol's `unusable` template tells the model so. An episode that keeps being refused is lost.
    """
    messages = [Message("system", system)]
    actions: list[str | None] = []
    outcomes: list[Outcome] = []
    call = None
    try:
        with Instance(run.sandbox, environment) as instance:
            observation = await instance.reset(seed)
            for turn in range(environment.max_turns):
                messages.append(Message("user", observation))
                own = program(turn) if program else None
                more = environment.max_turns > 1
                answer = await run.ask(model, messages, stage=stage, read=extract.boxed, continues=more, program=own)
                messages.append(answer.message)
                actions.append(answer.value)
                call = answer.call
                if answer.outcome == Outcome.TOO_LONG:
                    return Episode("too_long", actions, call)
                outcomes.append(answer.outcome)
                if ends_conversation(outcomes):
                    break
                if answer.value is None:
                    left = environment.max_turns - turn - 1
                    observation = run.prompt("unusable", outcome=answer.outcome.value, left=left)
                    continue
                step = await instance.step(answer.value)
                if step.over:
                    return Episode("won" if step.won else "lost", actions, call)
                observation = step.observation
    except SandboxError as error:
        return Episode("crashed", actions, call, str(error))
    return Episode("lost", actions, call)


def commands(actions: Sequence[str | None]) -> list[str]:
    """What the environment was sent."""
    return [action for action in actions if action is not None]


class MeteredSeat:
    """A seat for one episode. An environment that passes a limit fails before the solver is sent its text."""

    def __init__(self, seat: Seat, meter: Meter) -> None:
        self.sandbox, self.prompt = seat.sandbox, seat.prompt
        self._seat, self._meter = seat, meter
        self._last: Answer[str] | None = None

    async def ask(
        self,
        model: str,
        messages: Sequence[Message],
        *,
        stage: str,
        read: Callable[[str], str | None],
        continues: bool = False,
        program: str | None = None,
    ) -> Answer[str]:
        command = self._last.value if self._last else None
        # After a reply with no command, the solver is shown our own notice and no observation.
        if (self._last is None or command is not None) and (
            excess := self._meter.excess(messages[-1].content, command)
        ):
            raise SandboxError(f"{excess}.", "output")
        self._last = await self._seat.ask(model, messages, stage=stage, read=read, continues=continues, program=program)
        return self._last
