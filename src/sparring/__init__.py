"""LLM evaluations that renew themselves: models write the tasks, and programs decide the scores."""

import importlib
from typing import TYPE_CHECKING

from sparring.errors import InputError as InputError
from sparring.errors import Missing as Missing
from sparring.errors import SparringError as SparringError
from sparring.version import __version__ as __version__

# Each name is imported on first use, so that the command starts fast.
_NAMES = {
    "engine.chat": ["Chat"],
    "engine.run": ["Run"],
    "engine.scores": ["Score"],
    "grading.corpus.reward": ["CorpusReward"],
    "protocols.base": ["Protocol"],
    "protocols.functions": ["protocol"],
    "protocols.practice.memory": ["Memory"],
    "report.result": ["Result"],
    "results.metrics": ["Mean", "Rate"],
    "results.results": ["Results"],
    "runner.execution": ["arun", "run"],
    "runner.stored": ["read_results"],
    "runner.verification": ["verify"],
    "sandbox": ["Sandbox", "SandboxError"],
    "steps.judge": ["judge"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = ["InputError", "Missing", "SparringError", "__version__"]
__all__ += list(_HOMES)

if TYPE_CHECKING:
    from sparring.engine.chat import Chat as Chat
    from sparring.engine.run import Run as Run
    from sparring.engine.scores import Score as Score
    from sparring.grading.corpus.reward import CorpusReward as CorpusReward
    from sparring.protocols.base import Protocol as Protocol
    from sparring.protocols.functions import protocol as protocol
    from sparring.protocols.practice.memory import Memory as Memory
    from sparring.report.result import Result as Result
    from sparring.results.metrics import Mean as Mean
    from sparring.results.metrics import Rate as Rate
    from sparring.results.results import Results as Results
    from sparring.runner.execution import arun as arun
    from sparring.runner.execution import run as run
    from sparring.runner.stored import read_results as read_results
    from sparring.runner.verification import verify as verify
    from sparring.sandbox import Sandbox as Sandbox
    from sparring.sandbox import SandboxError as SandboxError
    from sparring.steps.judge import judge as judge


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute '{name}'")
    return getattr(importlib.import_module(f"sparring.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
