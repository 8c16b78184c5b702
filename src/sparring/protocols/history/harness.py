"""Makes the simulator importable inside the sandbox, and calls it. The host sends this file as source."""

import importlib
import json
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Shipped:
    """Imports modules from their source. Each may be a package."""

    def __init__(self, modules: dict[str, str]) -> None:
        self.modules = modules

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in self.modules else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # The name has no angle brackets, so errors are placed in the world's code and never in ours.
        exec(compile(self.modules[module.__name__], module.__name__, "exec", dont_inherit=True), vars(module))


def load(modules: dict[str, str], service: str, world: str) -> None:
    """A step of its own, so that a world which hangs on loading is given up early."""
    finder: Any = _Shipped(modules)
    sys.meta_path.insert(0, finder)
    importlib.import_module(service).describe(world)


def call(service: str, function: str, arguments: str) -> str:
    """Arguments and results travel as JSON, which is much quicker than the sandbox's own encoding."""
    return json.dumps(getattr(sys.modules[service], function)(*json.loads(arguments)))
