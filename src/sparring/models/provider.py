"""What a provider must offer, and the registry of providers."""

import abc
import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar
from urllib.parse import urlsplit

from sparring.errors import InputError
from sparring.models.batches import Batches
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec, option_paths, spelling
from sparring.models.types import Message, Reply, Request
from sparring.plugins import Registry

PROVIDERS = Registry(
    "provider",
    "sparring.providers",
    {
        "agent": "sparring.models.agent:Agent",
        "anthropic": "sparring.models.anthropic:Anthropic",
        "baseline": "sparring.models.baseline:Baseline",
        "chat": "sparring.models.chat:Chat",
        "command": "sparring.models.command:Command",
        "deepseek": "sparring.models.deepseek:DeepSeek",
        "endpoint": "sparring.models.endpoint:Endpoint",
        "google": "sparring.models.google:Google",
        "local": "sparring.models.local:Local",
        "ollama": "sparring.models.ollama:Ollama",
        "openai": "sparring.models.openai:OpenAI",
        "openrouter": "sparring.models.openrouter:OpenRouter",
        "python": "sparring.models.python:PythonFunction",
    },
)

# Settings that only some providers can honour. A provider lists those that it does.
OPTIONAL_SETTINGS = frozenset(
    {"max_tokens", "temperature", "top_p", "reasoning_effort", "options", "host", "adapter"}
    | {"base_url", "api_key_env", "command", "max_tokens_field", "stream", "unconfined", "batch"}
)
API_SETTINGS = frozenset(
    {"max_tokens", "temperature", "top_p", "reasoning_effort", "options", "base_url", "api_key_env"}
)
OURS = "Sparring sets this field itself"
OTHER_MODEL = "it would let another model answer"
_ROUTE = re.compile(r"(/v1(alpha|beta)?)?(/responses|/messages|/chat/completions)?$")


@dataclass(frozen=True)
class RunInfo:
    """What a model needs to know about the run that it plays in.

    Attributes:
        base: The folder that a config's paths start from.
        private: The folders that no player may read.
        needs_keys: False in a dry run, which calls no model.
        run: The run's own folder.
        functions: The Python functions that were given as models, by name.
    """

    base: Path = Path()
    private: tuple[Path, ...] = ()
    needs_keys: bool = True
    run: Path = Path()
    functions: Mapping[str, Callable[..., object]] = field(default_factory=dict)


class Model(abc.ABC):
    """A model at a provider. The constructor only validates: it raises InputError, and connects to nothing."""

    settings: ClassVar[frozenset[str]] = API_SETTINGS
    default_concurrency: ClassVar[int] = 16
    default_key_env: ClassVar[str | None] = None
    default_url: ClassVar[str] = ""
    url_env: ClassVar[str] = ""  # the provider's own variable for another address
    tokens_a_request: ClassVar[int | None] = None  # a longer reply takes several requests, each billed
    own_options: ClassVar[Collection[str]] = ()  # the dotted paths of fields that Sparring sets, so `options` may not
    refused_options: ClassVar[Mapping[str, str]] = {}  # why `options` may not set each of these others
    takes_images: ClassVar[bool] = False
    takes_tools: ClassVar[bool] = False
    needs_preflight: ClassVar[bool] = True
    free: bool = False
    url: str = ""
    is_home: bool = True  # the address is the provider's own, or the one that `url_env` gives
    price_list: ClassVar[str | None] = None  # the provider's id in genai-prices

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        self.spec, self.run_info = spec, run_info
        for key in sorted(OPTIONAL_SETTINGS - self.settings):
            if getattr(spec, key) != getattr(ModelSpec(spec.model), key):
                raise InputError(f"{key}: the '{spec.provider}' provider has no such setting.")
        if spec.options.keys() & {"stop", "stop_sequences"}:
            raise InputError("options.stop: a server would stop inside the reasoning too. Use the `stop` setting.")
        refused = dict.fromkeys(self.own_options, OURS) | dict(self.refused_options)
        reasons = {spelling(path): reason for path, reason in refused.items()}
        for path, _ in option_paths(spec.options):
            if reason := reasons.get(spelling(path)):
                raise InputError(f"options.{path}: {reason}.")
        if spec.base_url is not None:
            check_url(spec.base_url)
        named = os.getenv(self.url_env, "").strip()
        self.url = (spec.base_url or named or self.default_url).rstrip("/")
        if named and not spec.base_url:
            try:
                check_url(named)
            except InputError as error:
                raise InputError(f"{self.url_env}, read as {error}") from None
        self.is_home = not spec.base_url or _is_home(spec.base_url, self.default_url, named)
        key_env = spec.api_key_env or (self.usual_key_env() if self.is_home else None)
        self.key = _read_key(key_env) if run_info.needs_keys else None

    def usual_key_env(self) -> str | None:
        """The variable of the provider's usual key. Only its own address gets that key unasked."""
        return self.default_key_env

    @abc.abstractmethod
    async def complete(self, request: Request) -> Reply:
        """Make one attempt, and raise Fault if the plumbing fails. It may be cancelled at any point."""

    def batches(self) -> Batches:
        """Only for a provider that lists `batch` among its settings."""
        raise NotImplementedError

    def remember(self, message: Message) -> None:
        """Learn from the run's first reply, which may be from an earlier execution."""
        return

    async def close(self) -> None:
        """Release connections and processes."""
        return


def check_url(url: str) -> None:
    """Refuse an address that is malformed or could hold a secret, without repeating it."""
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        sound = False
    if not sound or re.search(r"\s", url):
        raise InputError("base_url: expected an address such as http://127.0.0.1:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise InputError("base_url: it is stored with the run, so no password or query. Use api_key_env.")


def _is_home(url: str, default_url: str, named: str) -> bool:
    """A gateway may serve other owners under other paths, so `named` must match in more than its host."""
    place = _place(url)
    return place[:3] == _place(default_url)[:3] or place == _place(named)


def _place(url: str) -> tuple[str, str | None, int | None, str]:
    """The scheme, host, port and path of an address, less the API's own version and route."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return "", None, None, ""
    return parts.scheme, parts.hostname, port, _ROUTE.sub("", parts.path.rstrip("/"))


def _read_key(variable: str | None) -> str | None:
    if variable is None:
        return None
    # A key pasted here by mistake must not be echoed.
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) and variable not in os.environ:
        raise InputError("api_key_env: expected the name of a variable that is set, never the key itself.")
    key = os.environ.get(variable, "").strip()
    if not key:
        raise InputError(f"the environment variable {variable} is not set. Put the API key in it.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key in {variable} holds a line break or a character that is not ASCII.")
    return key


def connect(name: str, spec: ModelSpec, run_info: RunInfo) -> Model:
    """The model of a config's table."""
    try:
        if not spec.remote_name and spec.provider != "command":
            raise InputError(f"model: expected provider/model, such as chat/qwen3-8b, not '{spec.model}'.")
        model: Model = PROVIDERS.load(spec.provider)(spec, run_info)
    except InputError as error:
        raise InputError(f"models.{name}: {Secrets(spec.secrets()).from_error(str(error))}") from None
    return model
