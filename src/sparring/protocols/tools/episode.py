"""One conversation between a simulated user and an agent that has tools."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any, Literal

from sparring.domains.backend import Backend, Step
from sparring.domains.folder import Domain
from sparring.domains.toolbox import Toolbox
from sparring.engine.asking import Answer
from sparring.engine.chat import Chat, Conversation
from sparring.engine.run import Run
from sparring.grading.dialogue import Turn
from sparring.models.endpoint import calls_behind, offering
from sparring.models.mcp import Handler
from sparring.models.types import Outcome
from sparring.protocols.tools import baselines
from sparring.protocols.tools.marking import Mark, Reference
from sparring.protocols.tools.settings import ToolsSettings
from sparring.sandbox.tool_module import Changes
from sparring.text import derive_seed

USER, AGENT = "tools.user", "tools.agent"
GREETING, SILENCE = "Hello, how can I help you?", "(The agent says nothing.)"
_STOP = re.compile(r"#{2,3} ?(?:STOP|TRANSFER|OUT-OF-SCOPE) ?#{2,3}", re.IGNORECASE)

Ending = Literal["stopped", "out of steps", "too many errors", "unusable reply", "user failed"]


class Dialogue:
    """An episode's rules, for a run or a trainer. Each tool call is a step, and so is each message to the user.

    Attributes:
        turns: What was said. If the user stopped it, the last turn is what they said beside the marker.
        steps: The agent's tool calls, and `state` what they left.
    """

    def __init__(self, reference: Reference, settings: ToolsSettings, agent: Conversation, user: Conversation) -> None:
        self.reference, self._settings, self.agent, self.user = reference, settings, agent, user
        self.turns, self.ending, self._messages = list[Turn](), "stopped", 0
        self._script: Iterator[str] = iter(())  # the replies of an agent that is a baseline

    @property
    def steps(self) -> list[Step]:
        return self._backend.steps

    @property
    def state(self) -> Changes:
        return self._backend.state

    @property
    def told(self) -> str:
        """All that the agent said to the user."""
        return "\n".join(turn.text for turn in self.turns if turn.speaker == "agent")

    async def converse(self, backend: Backend) -> Ending:
        """The user and the agent take turns, until one of them ends it."""
        self._backend, ending = backend, None
        while not ending:
            ending = await self._user_speaks() or await self._agent_acts()
        self.ending = ending
        return ending

    def failure(self, marked: Mark) -> str | None:
        """Why the episode failed, or None for a pass. One that the agent did not bring to an end fails."""
        return marked.failure if self.ending in ("stopped", "user failed") else self.ending

    async def _user_speaks(self) -> Ending | None:
        heard = (self.turns[-1].text or SILENCE) if self.turns else GREETING
        reply = await self.user.say(heard, continues=True, program=self._users_program())
        if reply.outcome != Outcome.ANSWERED:
            return "user failed"
        self.turns.append(Turn("user", _STOP.sub("", reply.text).strip()))
        return "stopped" if _STOP.search(reply.text) else None

    async def _agent_acts(self) -> Ending | None:
        """The agent calls tools until it has only words, and the user hears all that it said on the way."""
        if ending := self._limit_reached(self._backend):
            return ending
        self.turns.append(Turn("agent", ""))
        reply = await self.agent.say(self.turns[-2].text, continues=True, program=next(self._script, None))
        while True:
            results = {}
            for call_id, name, arguments in self._calls(reply):
                if ending := self._limit_reached(self._backend):
                    return ending
                results[call_id] = (await self._backend.call(name, arguments)).result
            if reply.outcome not in (Outcome.ANSWERED, Outcome.EMPTY):
                return "unusable reply"
            self.turns[-1] = Turn("agent", f"{self.turns[-1].text}\n\n{reply.text}".strip())
            if ending := self._limit_reached(self._backend):
                return ending
            if not reply.tool_calls:
                self._messages += 1
                return None
            reply = await self.agent.give(results, program=next(self._script, None))

    def _users_program(self) -> str | None:
        """The reply of a user that is a baseline."""
        return None

    def _calls(self, reply: Answer[Any]) -> list[tuple[str, str, dict[str, Any]]]:
        return [(call.id, call.name, call.arguments) for call in reply.tool_calls]

    def _limit_reached(self, backend: Backend) -> Ending | None:
        settings = self._settings
        if self._messages + len(backend.steps) >= settings.max_steps:
            return "out of steps"
        errors = sum(step.failed for step in backend.steps)
        return "too many errors" if settings.max_errors and errors >= settings.max_errors else None


class Episode(Dialogue):
    """A dialogue between two of a run's models: `await Episode(...).play(toolbox)`."""

    agent: Chat
    user: Chat

    def __init__(
        self,
        run: Run,
        domain: Domain,
        reference: Reference,
        agent: str,
        user: str,
        *,
        system: str | None = None,
        stages: tuple[str, str] = (AGENT, USER),
    ) -> None:
        """`run` is a scope of the episode's own. `system` takes the place of the policy."""
        self._run, self._domain = run, domain
        program, seed = run.baseline(agent), derive_seed(run.place.scope)
        scenario = run.prompt("user", scenario=reference.task.user)
        # A baseline plays from the reference, so its stored replies hold only while that stays the same.
        talk = run.scope(reference.task.version) if program else run
        serving = talk.scope("agent").chat(agent, stage=stages[0], system=system or domain.policy, tools=domain.tools)
        asking = talk.scope("user").chat(user, stage=stages[1], system=scenario)
        super().__init__(reference, run.settings, serving, asking)
        if program:
            self._script = baselines.replies(program, reference, domain.tools, seed)
        self.has_own_loop = run.context.players[self.agent.model].spec.provider == "endpoint"

    async def play(self, toolbox: Toolbox) -> Ending:
        serving = offering(self._domain.tools, self._new_handler) if self.has_own_loop else contextlib.nullcontext()
        async with toolbox.session() as session, serving:
            return await self.converse(Backend(self._run, session, self._domain.start(self.reference.task)))

    def _users_program(self) -> str | None:
        """baseline/user reads out its scenario, and leaves after one answer."""
        line = "Thank you. ###STOP###" if self.turns else self.reference.task.user
        return self._run.baseline(self.user.model) and line

    def _calls(self, reply: Answer[Any]) -> list[tuple[str, str, dict[str, Any]]]:
        """An endpoint has had its results already. Making its calls here, from the journal, puts them on record."""
        made = [("", name, arguments) for name, arguments in calls_behind(reply.message)] if self.has_own_loop else []
        return made + super()._calls(reply)

    def _new_handler(self) -> Handler:
        """Serves one try at an endpoint's reply. If that fails, its writes are lost with it."""
        backend = self._backend.copy()

        async def handle(name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
            if ending := self._limit_reached(backend):
                return f"Error: the episode has ended: {ending}.", True
            step = await backend.call(name, arguments)
            return step.result, step.failed

        return handle
