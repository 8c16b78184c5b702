"""What must be known about each client: how to start it, and how to read what it prints."""

import abc
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import msgspec
from msgspec.structs import astuple

from sparring.models.agent.events import Event
from sparring.models.agent.home import Home
from sparring.models.types import Outcome, Usage


class Session(msgspec.Struct, frozen=True, omit_defaults=True):
    """A client's own record of a conversation, with the running totals that it last stated."""

    id: str = ""
    usage: Usage | None = None
    cost: float | None = None


@dataclass
class Turn:
    """One run of a client. `outcome` is `error` unless an event said that the turn was over.

    `usage` and `cost` are this turn's alone. `error` and `status` are the client's account of a failure.
    """

    session: Session
    outcome: Outcome = Outcome.ERROR
    text: str = ""
    reasoning: str = ""
    finish: str = ""
    model: str = ""
    usage: Usage | None = None
    cost: float | None = None
    error: str = ""
    status: int = 0


class Options(NamedTuple):
    """What the model's table asks of the client. An empty `model` or `effort` leaves it to the client."""

    model: str
    effort: str
    extra: Sequence[str]
    confined: bool


class Login(NamedTuple):
    """What a client reads in order to reach one service: patterns of variables, and paths in the home folder."""

    variables: Sequence[str]
    files: Sequence[str] = ()


AWS = Login(("AWS_*",), (".aws/config", ".aws/credentials", ".aws/sso"))
AZURE = Login(("AZURE_API_KEY", "AZURE_RESOURCE_NAME", "AZURE_CLIENT_*", "AZURE_TENANT_ID"))
GOOGLE_CLOUD = Login(
    ("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*", "GCLOUD_PROJECT", "CLOUD_ML_REGION", "VERTEX_*"),
    (".config/gcloud/application_default_credentials.json",),
)
KEYRING = Login(("DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"))

Run = Callable[[Sequence[str]], Awaitable[str]]


class Client(abc.ABC):
    """One client. It holds no state.

    Each is started with the same tools: a shell and file edits that need no approval, and no tool for the web.
    """

    state: ClassVar[Sequence[str]]  # the paths in the home folder that hold its sessions, caches and settings
    settings: ClassVar[Sequence[str]]  # the files among them that say which service it uses, and how
    variables: ClassVar[Mapping[str, str]] = {}  # set for every turn
    work_files: ClassVar[Mapping[str, str]] = {}  # written into the folder that it starts in
    has_effort: ClassVar[bool] = True
    keeps_session_id: ClassVar[bool] = True  # so another id means that the history was lost

    @abc.abstractmethod
    def logins(self, model: str, settings: str) -> list[Login]:
        """What it needs in order to reach the model. `settings` is the text of the user's settings files."""

    @abc.abstractmethod
    def arguments(self, options: Options, session: str) -> list[str]:
        """For a headless turn that reads its prompt from standard input, and resumes `session` if there is one."""

    def verbatim(self, prompt: str) -> str:
        """The input that makes the client pass the prompt on unchanged."""
        return prompt

    @abc.abstractmethod
    def read(self, events: list[Event], before: Session) -> Turn:
        """`before` is the session that was resumed, or an empty one."""

    async def default_model(self, session: str, home: Home, run: Run) -> str:
        """The model of a session whose events name none. `run` gives the client's output for other arguments."""
        return ""


def flag(name: str, value: str) -> list[str]:
    """Joined by `=`, so that no value is read as a flag."""
    return [f"{name}={value}"] if value else []


def since(now: Usage, before: Usage | None) -> Usage:
    """What a running total has gained. One that has shrunk was started afresh."""
    if before is None:
        return now
    gains = [new - old for new, old in zip(astuple(now), astuple(before), strict=True)]
    return Usage(*gains) if min(gains) >= 0 else now
