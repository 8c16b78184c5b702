"""Makes sources importable inside the sandbox. The host sends this file as source, and adds a call of `install`."""

import importlib
import importlib.machinery
import json
import linecache
import sys
import types


class _Finder:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        return importlib.machinery.ModuleSpec(name, self) if name in self.sources else None  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return

    def exec_module(self, module: types.ModuleType) -> None:
        source, file = self.sources[module.__name__], f"<{module.__name__}.py>"
        linecache.cache[file] = (len(source), None, source.split("\n"), file)
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))


def install(sources: dict[str, str]) -> None:
    sys.meta_path.insert(0, _Finder(sources))


def call(module: str, function: str, arguments: str) -> str:
    """JSON text in and out, which crosses the sandbox's wall far faster than nested lists do."""
    value = getattr(importlib.import_module(module), function)(*json.loads(arguments))
    try:
        return json.dumps(value, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise TypeError(f"returned what JSON cannot hold: {error}") from None
