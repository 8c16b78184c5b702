"""A transformers model in this process."""

import asyncio
import threading
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models.caps import DEFAULT_CAP
from sparring.models.local_batcher import Batcher, Writer
from sparring.models.local_tools import with_tool_calls
from sparring.models.provider import Model, RunInfo
from sparring.models.reading import warned
from sparring.models.spec import ModelSpec
from sparring.models.types import Outcome, Reply, Request
from sparring.plugins import require_extra

_LENGTH_RULES = ("max_new_tokens", "max_length", "min_new_tokens", "min_length", "max_time", "stop_strings")
# Importing transformers and loading a model both change global state for a while.
ONE_LOAD_AT_A_TIME = threading.Lock()
_UNTRAINED = "used an untrained adapter, which leaves the base model as it is"


class Location(NamedTuple):
    """`source` is a model's folder, or else its name on the Hub."""

    source: str
    adapter: Path | None


def locate(spec: ModelSpec, base: Path) -> Location:
    """Where a `local/` model and its adapter are, for a config in the folder `base`."""
    folder = _from(base, spec.remote_name)
    if not folder.is_dir() and spec.remote_name.startswith((".", "/", "~")):
        raise InputError(f"model: there is no folder {folder}.")
    adapter = _from(base, spec.adapter) if spec.adapter else None
    if adapter and not (adapter / "adapter_config.json").is_file():
        raise InputError(f"adapter: there is no adapter_config.json in {adapter}.")
    return Location(str(folder) if folder.is_dir() else spec.remote_name, adapter)


class Local(Model):
    """`local/NAME` on the Hugging Face Hub, or `local/FOLDER`. `concurrency` is the largest batch."""

    settings = frozenset({"max_tokens", "temperature", "top_p", "reasoning_effort", "options", "adapter"})
    own_options = (*_LENGTH_RULES, "num_beams", "num_return_sequences")
    takes_tools = True
    default_concurrency = 8
    free = True

    def __init__(self, spec: ModelSpec, run_info: RunInfo) -> None:
        super().__init__(spec, run_info)
        require_extra("local", "the 'local' provider", "torch", "transformers", *(["peft"] if spec.adapter else []))
        self._location, self._untrained = locate(spec, run_info.base), False
        self._batcher = Batcher(self._load)

    def _load(self) -> Writer:
        with ONE_LOAD_AT_A_TIME:
            from sparring.models.local_weights import Weights  # takes seconds to import

            weights = Weights(*self._location, self.spec)
        self._untrained = weights.adapter_is_untrained
        return weights

    async def complete(self, request: Request) -> Reply:
        reply = await asyncio.wrap_future(self._batcher.submit(request, request.max_tokens or DEFAULT_CAP))
        if request.tools and reply.outcome == Outcome.ANSWERED:
            reply = replace(reply, message=with_tool_calls(reply.message, self.spec.reasoning_tags[1]))
        reply = replace(reply, served=" + ".join(filter(None, (self.spec.remote_name, self.spec.adapter))))
        return warned(reply, _UNTRAINED) if self._untrained else reply

    async def close(self) -> None:
        await asyncio.to_thread(self._batcher.close)


def _from(base: Path, path: str) -> Path:
    return (base / (Path.home() / path[2:] if path.startswith("~/") else path)).absolute()
