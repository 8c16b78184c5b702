"""A model's table in the config."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import msgspec

from sparring.models.secret_finding import HIDDEN, hidden, hidden_like, secrets_in
from sparring.schema import Count, Positive, Text

MAY_HOLD_SECRETS = ("options", "command", "base_url")
Dollars = Annotated[float, msgspec.Meta(ge=0)]


class Price(msgspec.Struct, frozen=True, omit_defaults=True):
    """Dollars a million tokens. Unless they have their own, cache reads cost as input does, and writes 1.25 times."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None
    cache_written: Dollars | None = None


class ModelSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """One model. A setting that is left out is not sent."""

    model: Text
    revision: str | None = None

    # What is asked, and how the reply is read.
    max_tokens: Positive | None = None
    temperature: Annotated[float, msgspec.Meta(ge=0)] | None = None
    top_p: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    reasoning_effort: str | None = None
    options: dict[str, Any] = {}
    reasoning_tags: tuple[Text, Text] = ("<think>", "</think>")
    answer_from_reasoning: bool = False
    stop: list[Annotated[str, msgspec.Meta(min_length=1)]] = []
    host: str | None = None
    adapter: str | None = None

    # How it is reached. These may change when a run resumes.
    base_url: str | None = None
    api_key_env: str | None = None
    command: Annotated[list[str], msgspec.Meta(min_length=1)] | None = None
    max_tokens_field: str | None = None
    stream: bool = True
    unconfined: bool = False
    pass_env: list[Text] | None = None
    concurrency: Positive | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0, le=10**7)] = 1800
    retries: Count = 8
    price: Price | None = None
    batch: bool = False
    same_model: bool = False

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def remote_name(self) -> str:
        """The model's name at its provider."""
        return self.model.partition("/")[2]

    def locked(self) -> dict[str, Any]:
        """The settings that replies depend on. Defaults are left out, so a new setting changes no digest."""
        settings = msgspec.json.decode(msgspec.json.encode(self))
        return {key: value for key, value in settings.items() if key not in _ACCESS}

    def secrets(self) -> set[str]:
        """The keys and passwords that are written into its settings."""
        return secrets_in(self._open_settings())

    def without_secrets(self, earlier: "ModelSpec | None" = None) -> "ModelSpec":
        """This model as it may be stored and shown. What was hidden in its `earlier` form stays hidden."""
        shown = hidden_like(hidden(self._open_settings()), earlier and earlier._open_settings())
        return msgspec.structs.replace(self, **shown)

    def missing_secrets(self) -> list[str]:
        """The settings in which a secret is hidden. It cannot be called until they are given again."""
        return [key for key, value in self._open_settings().items() if HIDDEN in str(value)]

    def _open_settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in MAY_HOLD_SECRETS}


_ACCESS = frozenset(ModelSpec.__struct_fields__[ModelSpec.__struct_fields__.index("base_url") :])


def option_paths(options: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The dotted path and the value of each option, at every depth."""
    for key, value in options.items():
        yield key, value
        if isinstance(value, dict):
            yield from ((f"{key}.{path}", inner) for path, inner in option_paths(value))


def spelling(option: str) -> str:
    """An option's name in the form that is compared, since Gemini reads topP and top_p alike."""
    return option.replace("_", "").lower()
