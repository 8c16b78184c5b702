"""A `tools` domain's tasks for a trainer. The rules and the marking are those of `sparring tools`."""

import functools
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.domains.backend import Backend
from sparring.domains.folder import Domain, find_domain, read_domain
from sparring.domains.toolbox import Toolbox
from sparring.engine.asking import Answer
from sparring.engine.chat import Conversation
from sparring.engine.prompts import Prompts
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.provider import RunInfo
from sparring.models.python import PythonFunction
from sparring.models.reading import answer_text
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Request, Tool
from sparring.protocols.tools.episode import USER, Dialogue
from sparring.protocols.tools.marking import Reference, find_flaws, mark, run_twice
from sparring.protocols.tools.settings import ToolsSettings
from sparring.protocols.tools.users import evident_fault
from sparring.sandbox import Sandbox
from sparring.steps.episode import Ending
from sparring.text import well_formed
from sparring.train.tasks import Ask

_log = logging.getLogger(__name__)
_USERS_SPEC = ModelSpec("python/user")


class _Party(Conversation):
    """One side of a dialogue, whose replies come from a function and are stored nowhere."""

    def __init__(
        self, reply: Callable[[Sequence[Message]], Awaitable[Answer[Any]]], system: str, tools: Sequence[Tool] = ()
    ) -> None:
        super().__init__([Message("system", system)], tools)
        self._reply = reply

    async def _call(self, messages: Sequence[Message], *_: object) -> Answer[Any]:
        return await self._reply(messages)


@dataclass(frozen=True)
class DomainTask:
    """A task in which the learner serves a simulated user. A failure that the user caused counts as a crash."""

    domain: Domain
    reference: Reference
    settings: ToolsSettings
    user: PythonFunction

    @property
    def name(self) -> str:
        return f"{self.domain.name}, task {self.reference.task.id}"

    async def play(self, ask: Ask, box: Sandbox, prompts: Prompts) -> tuple[Ending, str]:
        domain, task = self.domain, self.reference.task
        agent = _Party(functools.partial(ask, read=str, tools=domain.tools), domain.policy, domain.tools)
        user = _Party(self._users_reply, prompts.render("user", scenario=task.user))
        dialogue = Dialogue(self.reference, self.settings, agent, user)
        try:
            async with Toolbox(domain.module, box, self.settings.tool_timeout) as toolbox, toolbox.session() as session:
                await dialogue.converse(Backend(None, session, domain.start(task)))
        except Fault as fault:
            if fault.kind == "rejected":
                raise InputError(f"user: {fault.detail}.") from None
            return "crashed", f"The simulated user failed: {fault.detail}."
        marked = mark(domain, self.reference, dialogue.state, dialogue.steps, dialogue.told)
        if not dialogue.failure(marked):
            return "won", ""
        if why := evident_fault(dialogue, marked).why:
            return "crashed", why
        return "too_long" if agent.last and agent.last.outcome == Outcome.TOO_LONG else "lost", ""

    async def _users_reply(self, messages: Sequence[Message]) -> Answer[str]:
        reply = await self.user.complete(Request(USER, messages))
        text = well_formed(answer_text(reply.message, _USERS_SPEC))
        return Answer(
            text or None, Outcome.ANSWERED if text else Outcome.EMPTY, text, Message("assistant", text), 0, True
        )


async def domain_tasks(settings: ToolsSettings, user: Callable[..., object]) -> list[DomainTask]:
    """Run each task's reference calls, and leave out the tasks that measure nothing."""
    if not callable(user):
        raise InputError(f"user must be a function from messages to the simulated user's reply, not {user!r:.80}.")
    domain = await read_domain(find_domain(settings.domain, Path(settings.domain).expanduser()))
    async with Sandbox() as box, Toolbox(domain.module, box, settings.tool_timeout) as toolbox:
        references = [await run_twice(None, domain, toolbox, task) for task in domain.tasks]
    flaws = find_flaws(domain, references)
    for task, flaw, why in flaws.rows:
        _log.warning("Task %s is left out as %s: %s", task, flaw, why)
    if not (sound := list(filter(flaws.spares, references))):
        raise InputError(f"{settings.domain}: has no sound task. `sparring check` says why.")
    player = PythonFunction(_USERS_SPEC, RunInfo(functions={_USERS_SPEC.remote_name: user}))
    return [DomainTask(domain, reference, settings, player) for reference in sound]
