"""LLM evaluations that renew themselves: models write the tasks, and programs decide the scores."""

import importlib
from typing import TYPE_CHECKING

from sparring.errors import InputError, SparringError
from sparring.version import __version__

if TYPE_CHECKING:
    from sparring.grading.corpus.reward import CorpusReward
    from sparring.protocols.practice.memory import Memory
    from sparring.protocols.runner import arun, run
    from sparring.report.result import Result
    from sparring.sandbox import Sandbox, SandboxError

__all__ = [
    "CorpusReward",
    "InputError",
    "Memory",
    "Result",
    "Sandbox",
    "SandboxError",
    "SparringError",
    "__version__",
    "arun",
    "run",
]

# Loaded on first use, so that the command starts fast.
_HOMES = {
    "CorpusReward": "sparring.grading.corpus.reward",
    "Memory": "sparring.protocols.practice.memory",
    "Result": "sparring.report.result",
    "Sandbox": "sparring.sandbox",
    "SandboxError": "sparring.sandbox",
    "arun": "sparring.protocols.runner",
    "run": "sparring.protocols.runner",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
