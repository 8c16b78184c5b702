"""Gives a confined agent a home folder of its own, with the user's login and settings but no other conversation."""

import contextlib
import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from sparring.models.agent.events import read_object

# The variables that move a path out of the home folder, each with the path's name inside the variable's folder.
_MOVED = {
    ".claude": ("CLAUDE_CONFIG_DIR", ""),
    ".claude.json": ("CLAUDE_CONFIG_DIR", ".claude.json"),
    ".codex": ("CODEX_HOME", ""),
    ".gemini": ("GEMINI_CLI_HOME", ".gemini"),
    ".config/gcloud": ("CLOUDSDK_CONFIG", ""),
    ".cache": ("XDG_CACHE_HOME", ""),
    ".config": ("XDG_CONFIG_HOME", ""),
    ".local/share": ("XDG_DATA_HOME", ""),
    ".local/state": ("XDG_STATE_HOME", ""),
}
LOCATING_VARIABLES = frozenset(variable for variable, _ in _MOVED.values())

# Settings that hold earlier conversations, send them elsewhere, or give one client other tools than the rest.
_LEFT_OUT = (
    *("projects", "share", "sqlite_home", "log_dir", "notify", "hooks", "sandbox"),
    *("mcp", "mcpServers", "mcp_servers", "plugins", "enabledPlugins", "extraKnownMarketplaces"),
    *("permission", "permissions", "tools"),
)
_IN_TOML = re.compile(
    r"^\[+(?:{0})[.\]].*\n?(?:(?!\[).*\n?)*|^(?:{0}) *=.*[\"\]}}] *$".format("|".join(_LEFT_OUT)), re.M
)
_JSON_STRING = r'("(?:\\.|[^"\\])*+")'
_JSON_COMMENT = re.compile(rf"{_JSON_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_JSON_STRING}|,(?=\s*[\]}}])")
_SECRET = re.compile(
    r"""(?:key|key_id|token|secret|password|authorization|"access|"refresh)["']?[ \t]*[:=][ \t]*["']?(?:bearer )?"""
    r"""([\w+.-][\w+/.~=-]{7,})""",
    re.IGNORECASE,
)
_VARIABLE_NAME = re.compile(r"[A-Z_]+")


class Home:
    """A home folder. Without `folder` it is the user's, whose variables may have moved parts of it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    def locate(self, path: str) -> Path:
        """Where a client finds what is at `path` in an ordinary home folder."""
        if self._folder:
            return self._folder / path
        for usual, (variable, name) in _MOVED.items():
            if Path(path).is_relative_to(usual) and os.environ.get(variable):
                return Path(os.environ[variable], name, Path(path).relative_to(usual)).absolute()
        return Path.home() / path

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        """The text of each of these files that can be read."""
        texts = {}
        for path in paths:
            with contextlib.suppress(OSError):
                if (found := self.locate(path)).is_file():
                    texts[path] = found.read_text(encoding="utf-8-sig", errors="replace")
        return texts


def tokens_in(texts: Iterable[str]) -> set[str]:
    """The keys and tokens in login and settings files, in JSON, TOML or lines of NAME=value."""
    return {found for text in texts for found in _SECRET.findall(text) if not _VARIABLE_NAME.fullmatch(found)}


def settings_for_agent(path: str, text: str, variables: re.Pattern[str]) -> str:
    """A settings file without what an agent must not have. `variables` matches those that it may have."""
    if path == ".env":  # this one is not the client's alone
        lines = text.splitlines(keepends=True)
        return "".join(line for line in lines if variables.match(line.removeprefix("export ").split("=")[0].strip()))
    if path.endswith(".toml"):
        return _IN_TOML.sub("", text)
    settings = read_object(_TRAILING_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text))).fields
    return json.dumps({key: value for key, value in settings.items() if key not in _LEFT_OUT}) if settings else text


class LoginFiles:
    """The user's login files, which each agent's home folder links to, so that a renewed token reaches all."""

    def __init__(self, paths: Collection[str]) -> None:
        self.targets = {path: Home().locate(path) for path in paths if os.access(Home().locate(path), os.R_OK)}

    def read(self) -> dict[str, str]:
        return Home().read(self.targets)

    def link(self, home: Path) -> None:
        for path, target in self.targets.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).symlink_to(target)

    def keep_renewed(self, home: Path) -> None:
        """Save each login that the client has renewed by putting a new file in the place of its link.

        The old token is spent by then, so the user would otherwise be logged out.
        """
        for path, target in self.targets.items():
            file = home / path
            with contextlib.suppress(OSError, UnicodeError):
                if os.path.realpath(file) != str(file) or not file.is_file():  # no link that the agent made is followed
                    continue
                new, old = file.read_text(encoding="utf-8"), target.read_text(encoding="utf-8")
                # A client that loses a race to renew the token clears its login.
                is_whole = bool(new.strip()) and len(tokens_in([new])) >= len(tokens_in([old]))
                if is_whole and file.stat().st_mtime >= target.stat().st_mtime:
                    # In place, since running agents are granted this file, and would not be granted a new one.
                    target.write_text(new, encoding="utf-8")
                file.unlink()
                file.symlink_to(target)
