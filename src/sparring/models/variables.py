"""Which environment variables a program gets, and which of their values must stay out of the journal."""

import fnmatch
import os
import re
from collections.abc import Collection, Iterable
from urllib.parse import unquote

from msgspec.structs import replace

from sparring.errors import InputError
from sparring.models.provider import RunInfo
from sparring.models.reading import warned
from sparring.models.secret_finding import secrets_in
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Reply, ToolCall

# What any program needs in order to start, to reach the network, and to know that telemetry is off.
BASIC = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "LANG", "LC_*", "TZ", "LD_LIBRARY_PATH"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
    *("DO_NOT_TRACK", "DISABLE_TELEMETRY"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
    *("PROGRAMFILES", "PROGRAMDATA", "TEMP", "TMP"),
)

# Variables that hold a secret, though their names do not end in a word such as KEY.
_ALSO_SECRET = re.compile(
    r"(SECRET|PASSWORD|_KEY|_TOKEN|PRIVATE)_|WEBHOOK|HEADERS|CONNECTION_?STRING|_(DSN|PWD?|CREDS)$", re.IGNORECASE
)
_WORD = re.compile(r"[\w+/.~-]{16,}=*", re.ASCII)
_SHORTEST_SECRET = 8  # a shorter value, such as 1, would be found in honest text
_HELD_A_SECRET = "repeated a secret, which was replaced before the reply was stored and graded"


def named_variables(spec: ModelSpec, run_info: RunInfo) -> list[str]:
    """The names in `pass_env`. Raises InputError for one that is not set."""
    for name in spec.pass_env or ():
        if name in os.environ:
            continue
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):  # it may be a secret, so it is not repeated
            raise InputError("pass_env: expected the names of variables that are set, never their values.")
        if run_info.needs_keys:
            raise InputError(f"pass_env: the environment variable {name} is not set.")
    return spec.pass_env or []


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches the names that fit one of these shell patterns, in any letter case."""
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)


def chosen_variables(patterns: Iterable[str], named: Collection[str] = ()) -> dict[str, str]:
    """This process's variables that are `named`, or that fit one of the patterns."""
    wanted = any_of(patterns)
    return {name: value for name, value in os.environ.items() if wanted.match(name) or name in named}


def secret_values(named: Collection[str] = ()) -> set[str]:
    """The secrets among this process's variables. Nothing says what a `named` one holds, so it counts as one."""
    texts = {name: value.strip() for name, value in os.environ.items() if not _is_path(value)}
    whole = [text for name, text in texts.items() if name in named or _ALSO_SECRET.search(name)]
    found = {*whole, *secrets_in(texts)}
    # A program may print just the token of a header, one line of a private key, or a password that it has decoded.
    found |= {part for text in found for part in (unquote(text), *_WORD.findall(text)) if not part.isalpha()}
    return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}


def listed_values(text: str) -> set[str]:
    """The values of the variables that a text gives beside their names, as a printed environment does."""
    ordinary = any_of(BASIC)
    return {
        value
        for name, value in os.environ.items()
        if len(value) >= _SHORTEST_SECRET
        and not (ordinary.match(name) or _is_path(value))
        and re.search(rf"\b{re.escape(name)}\W{{1,6}}{re.escape(value[:_SHORTEST_SECRET])}", text)
    }


def _is_path(value: str) -> bool:
    return value.startswith("/") and os.path.lexists(value.partition(os.pathsep)[0])


def without_secrets(reply: Reply, secrets: Secrets) -> Reply:
    """The reply with each secret replaced, and with a warning if that changed the text that is graded."""
    raw, hide = reply.message, secrets.from_reply
    calls = tuple(ToolCall(hide(call.id), hide(call.name), hide(call.text)) for call in raw.tool_calls)
    message = replace(raw, content=hide(raw.content), reasoning=hide(raw.reasoning), tool_calls=calls)
    reply = replace(reply, message=message, served=hide(reply.served), detail=secrets.from_error(reply.detail))
    return reply if (message.content, calls) == (raw.content, raw.tool_calls) else warned(reply, _HELD_A_SECRET)
