"""What is imported only when it is asked for: the entries of registries, and the packages of extras."""

import importlib.util
import pkgutil
from typing import Any

from sparring.errors import InputError, suggestion


class Registry:
    """Built-in entries as `module:name`, and those that other packages add through an entry point group."""

    def __init__(self, noun: str, group: str, built_in: dict[str, str]) -> None:
        self._noun, self._group, self._built_in = noun, group, built_in

    def targets(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # slow, and seldom needed

        return {entry.name: entry.value for entry in entry_points(group=self._group)} | self._built_in

    def __contains__(self, name: str) -> bool:
        return name in self._built_in or name in self.targets()

    def load(self, name: str) -> Any:
        if name not in self:
            raise InputError(f"Unknown {self._noun} '{name}'. {suggestion(name, self.targets())}")
        return pkgutil.resolve_name(self._built_in.get(name) or self.targets()[name])


def require_extra(extra: str, subject: str, *packages: str) -> None:
    """Refuse to go on unless these packages of an extra, which `subject` needs, are installed. None is imported."""
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise InputError(how_to_install(extra, subject, package))


def how_to_install(extra: str, subject: str, package: str) -> str:
    return (
        f"{subject} needs {package}, which comes with Sparring's `{extra}` extra. "
        f"In Sparring's folder, run: pip install '.[{extra}]' (without the folder: pip install 'sparring[{extra}]')"
    )
