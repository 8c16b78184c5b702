"""One attempt at one turn of an agent."""

import asyncio
import contextlib
import functools
import json
import re
from collections.abc import Sequence

import msgspec

from sparring.errors import InputError, suggestion
from sparring.models.agent.access import Access
from sparring.models.agent.claude import Claude
from sparring.models.agent.client import Client, Options, Session, Turn
from sparring.models.agent.codex import Codex
from sparring.models.agent.confinement import Confinement
from sparring.models.agent.events import read_events
from sparring.models.agent.failures import fault_of, outcome_of
from sparring.models.agent.gemini import Gemini
from sparring.models.agent.opencode import OpenCode
from sparring.models.agent.transcript import as_prompt
from sparring.models.agent.workspaces import Workspace, Workspaces
from sparring.models.faults import Fault
from sparring.models.process import Finished, found_command, run_program
from sparring.models.provider import Model, RunInfo
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply, Request
from sparring.models.variables import without_secrets
from sparring.text import fingerprint, well_formed

CLIENTS: dict[str, Client] = {"claude": Claude(), "codex": Codex(), "gemini": Gemini(), "opencode": OpenCode()}

_UNCONFINED = "came from an unconfined agent, which could have read the answers, the journal and other conversations"
_UNKNOWN_MODEL = "were answered by the agent's default model, which it did not name"
_SPARE_WORKSPACES = 64
_ASKING_SECONDS = 20
_SESSION_ID = re.compile(r"\w[\w.-]{0,199}", re.ASCII)


class Agent(Model):
    """`agent/CLIENT/MODEL`, or `agent/CLIENT` for its default model. The client sees to its own login."""

    settings = frozenset({"command", "options", "reasoning_effort", "unconfined", "pass_env"})
    default_concurrency = 4

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        self._name, _, self._model = spec.remote_name.partition("/")
        self._client = _client(self._name, self._model, spec)
        self._options = Options(self._model, spec.reasoning_effort or "", _extra_arguments(spec), not spec.unconfined)
        self._command = found_command(spec.command or [self._name], run_info.base)
        self._access = Access(self._client, self._model, spec, run_info)
        idle = (spec.concurrency or self.default_concurrency) + _SPARE_WORKSPACES
        self._workspaces = Workspaces(idle, self._access.prepare)
        self._confinement = None if spec.unconfined else self._confine()
        self._last_model = ""
        self._version: str | None = None
        self._asking_version = asyncio.Lock()

    async def complete(self, request: Request) -> Reply:
        release = await self._release()
        messages = request.messages
        answered = max((n for n, message in enumerate(messages, 1) if message.role == "assistant"), default=0)
        workspace = self._workspaces.take(request.conversation if answered else None)
        resumes = workspace.heard == _history(messages[:answered])
        # Until this turn ends well, the session may hold any part of it.
        workspace.heard, wanted = "", bool(answered)
        try:
            before = msgspec.json.decode(messages[answered - 1].native, type=Session) if resumes else Session()
            turn = await self._take_turn(workspace, before, messages[answered:] if resumes else messages)
            reply, wanted = self._reply(turn, release), request.continues
            if _SESSION_ID.fullmatch(turn.session.id) and not turn.error:
                workspace.heard = _history([*messages, reply.message])
            return reply
        finally:
            if wanted:
                self._workspaces.keep(request.conversation, workspace)
            else:
                workspace.remove()

    async def close(self) -> None:
        self._workspaces.close()

    def _confine(self) -> Confinement:
        private = [*self.run_info.private, self._workspaces.root, *self.run_info.base.glob(".env")]
        client_state = [path for client in CLIENTS.values() for path in client.state]
        words = [*self._command, *self._options.extra, *self._access.passed.values()]
        return Confinement(private, client_state, words, self._access.login_files.targets.values())

    async def _take_turn(self, workspace: Workspace, before: Session, unheard: Sequence[Message]) -> Turn:
        login = self._access.login_files.read()
        arguments = self._client.arguments(self._options, before.id)
        finished = await self._run(arguments, self._client.verbatim(as_prompt(unheard)), workspace)
        events = read_events(finished.output)
        turn = self._client.read(events, before)
        if turn.outcome == Outcome.ERROR:
            turn.outcome = outcome_of(turn)
        if turn.outcome == Outcome.ERROR:
            hide = self._access.secrets().from_error  # before the text is cut, which could leave part of a key
            turn.error = hide(turn.error)
            told = Finished(finished.status, hide(finished.output), hide(finished.errors))
            fault = fault_of(self._name, turn, told, started=bool(events), resumed=bool(before.id))
            if fault.kind == "denied" and login != self._access.login_files.read():
                raise Fault("transient", f"the login was renewed during the turn, and {fault.detail}")
            raise fault
        if before.id and self._client.keeps_session_id and turn.session.id != before.id:
            lost = f"{self._name} answered in a new session, without the earlier turns"
            raise Fault("transient", lost, billed=True, usage=turn.usage)
        if turn.error:  # the client may then name only an alias, which would look like a change of model
            turn.model = self._last_model or turn.model
        self._last_model = turn.model = turn.model or self._model or await self._default_model(turn, workspace)
        return turn

    async def _run(self, arguments: Sequence[str], given: str, workspace: Workspace) -> Finished:
        command = [*self._command, *arguments]
        if self._confinement:
            command = self._confinement.wrap(command, workspace.folder)
        variables = self._access.variables(workspace)
        async with self._access.keeping_login(workspace):
            return await run_program(command, well_formed(given).encode(), workspace.work, variables)

    async def _ask(self, workspace: Workspace, arguments: Sequence[str]) -> str:
        """The client's output for arguments that start no turn. It is empty if the client fails or hangs."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(_ASKING_SECONDS, self.spec.timeout / 2)):
                status, output, _ = await self._run(arguments, "", workspace)
                return "" if status else output
        return ""

    async def _default_model(self, turn: Turn, workspace: Workspace) -> str:
        if _SESSION_ID.fullmatch(session := turn.session.id):
            with contextlib.suppress(OSError, Fault):  # the reply is paid for, and must not be lost to this
                run = functools.partial(self._ask, workspace)
                return await self._client.default_model(session, self._access.home(workspace), run)
        return ""

    async def _release(self) -> str:
        """The client's name and version. It is asked once, so that all replies agree."""
        async with self._asking_version:
            if self._version is None:
                workspace = self._workspaces.take()
                try:
                    found = re.search(r"\b\d{1,9}\.\d[\w.+-]{0,40}", await self._ask(workspace, ["--version"]))
                finally:
                    workspace.remove()
                self._version = found[0] if found else ""
        return f"{self._name} {self._version}".strip()

    def _reply(self, turn: Turn, release: str) -> Reply:
        native = json.dumps(msgspec.to_builtins(turn.session), separators=(",", ":"))
        doubts = {_UNCONFINED: self.spec.unconfined, _UNKNOWN_MODEL: not turn.model}
        reply = Reply(
            Message("assistant", turn.text, turn.reasoning, native),
            turn.outcome,
            turn.finish,
            turn.usage,
            served=f"{turn.model} ({release})" if turn.model else release,
            cost=turn.cost,
            warning=", and ".join(doubt for doubt, holds in doubts.items() if holds),
            detail=turn.error,
        )
        return without_secrets(reply, self._access.secrets())


def _history(messages: Sequence[Message]) -> str:
    """A reply is known by its `native`, since the engine may have cleaned its text."""
    return fingerprint([(m.role, m.native if m.role == "assistant" else m.content) for m in messages])


def _client(name: str, model: str, spec: ModelSpec) -> Client:
    if name not in CLIENTS:
        raise InputError(f"model: '{name}' is not a known agent. {suggestion(name, CLIENTS)}")
    if name == "opencode" and model and "/" not in model.strip("/"):
        raise InputError(f"model: expected agent/opencode/PROVIDER/MODEL, not '{spec.model}'.")
    if spec.reasoning_effort and not CLIENTS[name].has_effort:
        raise InputError(f"reasoning_effort: {name} has no flag for it. Set it in {name}'s own settings.")
    return CLIENTS[name]


def _extra_arguments(spec: ModelSpec) -> list[str]:
    extra = spec.options.get("args", [])
    if spec.options.keys() - {"args"} or not isinstance(extra, list) or not all(isinstance(a, str) for a in extra):
        raise InputError('options: an agent takes only more arguments, as options = { args = ["--flag", "value"] }.')
    if any("\0" in text for text in (spec.model, spec.reasoning_effort or "", *extra, *(spec.command or []))):
        raise InputError("an agent's arguments cannot hold a NUL character.")
    return extra
