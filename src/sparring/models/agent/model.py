"""One attempt at one turn of an agent."""

import asyncio
import contextlib
import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from sparring.errors import InputError, suggestion
from sparring.models.agent.claude import Claude
from sparring.models.agent.client import Client, Session, Turn
from sparring.models.agent.codex import Codex
from sparring.models.agent.confinement import Confinement
from sparring.models.agent.events import read_events
from sparring.models.agent.failures import fault_of
from sparring.models.agent.gemini import Gemini
from sparring.models.agent.opencode import OpenCode
from sparring.models.agent.transcript import as_prompt
from sparring.models.agent.workspaces import Workspace, Workspaces
from sparring.models.faults import Fault
from sparring.models.process import Finished, run_program
from sparring.models.provider import Model, Site
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply, Request
from sparring.text import fingerprint, well_formed

CLIENTS: dict[str, Client] = {"claude": Claude(), "codex": Codex(), "gemini": Gemini(), "opencode": OpenCode()}

_UNCONFINED = "came from an unconfined agent, which could have read the environments' source and the journal"
_UNKNOWN_MODEL = "were answered by the agent's default model, which it did not name"
_SPARE_WORKSPACES = 64
_VERSION_SECONDS = 20
_SESSION_ID = re.compile(r"\w[\w.-]{0,199}", re.ASCII)


class Agent(Model):
    """`agent/CLIENT/MODEL`, or `agent/CLIENT` for its default model. The client sees to its own login."""

    settings = frozenset({"command", "options", "reasoning_effort", "unconfined"})
    default_concurrency = 4

    def __init__(self, spec: ModelSpec, site: Site) -> None:
        super().__init__(spec, site)
        self._name, _, self._model = spec.remote_name.partition("/")
        self._client = _client(self._name, self._model, spec)
        self._extra = _extra_arguments(spec)
        self._command = _command(spec.command or [self._name], site.base)
        self._workspaces = Workspaces((spec.concurrency or self.default_concurrency) + _SPARE_WORKSPACES)
        self._confinement = None if spec.unconfined else Confinement(site.private, self._workspaces.root)
        if self._confinement:
            self._confinement.check_program(self._command[0])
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

    async def _take_turn(self, workspace: Workspace, before: Session, unheard: Sequence[Message]) -> Turn:
        arguments = self._client.arguments(self._model, self.spec.reasoning_effort or "", before.id, self._extra)
        finished = await self._run(arguments, as_prompt(unheard), workspace)
        events = read_events(finished.output)
        turn = self._client.read(events, before)
        if turn.outcome == Outcome.ERROR:
            hide = Secrets().from_error  # before the text is cut, which could leave part of a key
            turn.error = hide(turn.error)
            told = Finished(finished.status, hide(finished.output), hide(finished.errors))
            raise fault_of(self._name, turn, told, started=bool(events), resumed=bool(before.id))
        if before.id and self._client.keeps_session_id and turn.session.id != before.id:
            lost = f"{self._name} answered in a new session, without the earlier turns"
            raise Fault("transient", lost, billed=True, usage=turn.usage)
        return turn

    async def _run(self, arguments: Sequence[str], given: str, workspace: Workspace) -> Finished:
        command = [*self._command, *arguments]
        if self._confinement:
            command = self._confinement.wrap(command, workspace.folder, self._client.home_folders)
        # Some clients take their folder from PWD.
        places = {"PWD": str(workspace.work), "OLDPWD": str(workspace.work), "TMPDIR": str(workspace.scratch)}
        variables = {**os.environ, **self._client.variables, **places}
        return await run_program(command, well_formed(given).encode(), workspace.work, variables)

    async def _release(self) -> str:
        """The client's name and version. It is asked once, so that all replies agree."""
        async with self._asking_version:
            if self._version is None:
                workspace, found = self._workspaces.take(), None
                try:
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(min(_VERSION_SECONDS, self.spec.timeout / 2)):
                            status, output, _ = await self._run(["--version"], "", workspace)
                        found = None if status else re.search(r"\b\d{1,9}\.\d[\w.+-]{0,40}", output)
                finally:
                    workspace.remove()
                self._version = found[0] if found else ""
        return f"{self._name} {self._version}".strip()

    def _reply(self, turn: Turn, release: str) -> Reply:
        native = json.dumps(msgspec.to_builtins(turn.session), separators=(",", ":"))
        doubts = {_UNCONFINED: self.spec.unconfined, _UNKNOWN_MODEL: not (self._model or turn.model)}
        return Reply(
            Message("assistant", turn.text, turn.reasoning, native),
            turn.outcome,
            turn.finish,
            turn.usage,
            served=f"{turn.model} ({release})" if turn.model else release,
            cost=turn.cost,
            warning=", and ".join(doubt for doubt, holds in doubts.items() if holds),
            detail=turn.error,
        )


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


def _command(command: Sequence[str], base: Path) -> list[str]:
    """With the program as an absolute path, since it starts in another folder."""
    program = command[0]
    is_bare = Path(program).name == program
    found = shutil.which(program if is_bare else str(base.absolute() / Path(program).expanduser()))
    if found is None:
        raise InputError(
            f"'{program}' is not a program that can be run here. Install it, or name it with command = [...]."
        )
    return [str(Path(found).absolute()), *command[1:]]
