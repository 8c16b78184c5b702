"""LLM evaluations that renew themselves: models write the tasks, and programs decide the scores."""

import importlib
from typing import TYPE_CHECKING

from sparring.errors import InputError, SparringError
from sparring.version import __version__

if TYPE_CHECKING:
    from sparring.engine.chat import Chat
    from sparring.engine.run import Run
    from sparring.grading.corpus.reward import CorpusReward
    from sparring.protocols.functions import protocol
    from sparring.protocols.practice.memory import Memory
    from sparring.report.result import Result
    from sparring.results.metrics import Mean, Rate
    from sparring.runner.execution import arun, run
    from sparring.sandbox import Sandbox, SandboxError

__all__ = [
    "Chat",
    "CorpusReward",
    "InputError",
    "Mean",
    "Memory",
    "Rate",
    "Result",
    "Run",
    "Sandbox",
    "SandboxError",
    "SparringError",
    "__version__",
    "arun",
    "protocol",
    "run",
]

# Loaded on first use, so that the command starts fast.
_HOMES = {
    "Chat": "sparring.engine.chat",
    "Mean": "sparring.results.metrics",
    "Rate": "sparring.results.metrics",
    "Run": "sparring.engine.run",
    "protocol": "sparring.protocols.functions",
    "CorpusReward": "sparring.grading.corpus.reward",
    "Memory": "sparring.protocols.practice.memory",
    "Result": "sparring.report.result",
    "Sandbox": "sparring.sandbox",
    "SandboxError": "sparring.sandbox",
    "arun": "sparring.runner.execution",
    "run": "sparring.runner.execution",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
