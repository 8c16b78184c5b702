"""Finds the secrets in a model's settings: by the name that they stand under, by their form, or in the environment."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

MARK = "[key]"  # in a secret's place in a reply or an error
HIDDEN = "<hidden-by-sparring>"  # in its place in a setting, where `[key]` could be a script's own code

# The prefixes with which services issue keys, and JSON Web Tokens.
ISSUED_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk[-_]|(?:xai|pplx|nvapi|glpat|xox[a-z])-|github_pat_|AIza)(?=[\w-]{0,60}[0-9A-Z])[\w-]{16,}"
    r"|(?:(?:gsk|hf|r8|gh[opsu])_|AKIA)[A-Za-z0-9]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)

_SECRET_ENDING = re.compile(r"(key|token|secret|password|passwd|passphrase|credential|cookie|authorization)s?$")
_SECRET_WORDS = frozenset({"auth", "authentication", "bearer", "jwt", "pass", "pat", "pw", "pwd", "sig", "signature"})
# These name a secret wherever they stand, as in API_KEY_PROD, unless the name is of something about it.
_SECRET_PHRASE = re.compile(r"\b(secret|password|passphrase|(api|access|auth|private) ?(key|token))\b")
_ABOUT_A_SECRET = re.compile(r"file|path|dir|env|var|variable|name|header|url|type|mode|mechanism|helper|command")
_NO_SECRET = frozenset({"user", "username", "region", "scheme", "description", "title"})  # in a table of secrets
# As in eos_token, max_tokens, prompt_cache_key and --no-auth.
_INNOCENT_WORDS = frozenset(
    {"bos", "eos", "pad", "unk", "sep", "cls", "mask", "start", "stop", "end", "think", "special"}
    | {"max", "min", "num", "cache", "sort", "public", "no", "skip"}
)
_PLAIN_HEADER = re.compile(r"^(accept|content)|(agent|referer|title|beta|version|model)$", re.IGNORECASE)
_NAMES_A_VERSION = re.compile(r"revision|commit|sha|hash|digest|checksum|checkpoint|model|seed|(?<![a-z])id$", re.I)
_PLACEHOLDER = re.compile(
    r"(?i:|empty|none|null|true|false|auto|dummy|bearer|basic|token)"
    r"|\$[{(].*|\$[A-Z_][A-Z0-9_]*|%[A-Z_]+%"  # a shell's variable
    r"|\S*\.(?:pem|key|crt|txt|json|toml|ya?ml|env|py|js|sh)"  # the file that holds the secret
)
_SCHEME = r"(?i:bearer|basic|token) +"
_VALUE = rf"""(?=(?P<quote>["']?)(?:{_SCHEME})?(?P<value>(?<=")[^"]*|(?<=')[^']*|[^\s"'&]*))"""
# NAME=value, "name": "value" or --name value, within a longer text.
_ASSIGNMENT = re.compile(rf"""(?<![\w.-])(?P<name>--[\w.-]+(?= )|[\w.-]+(?=["']? ?[=:]))["']? ?[=:]? *{_VALUE}""")
_WHOLE_ASSIGNMENT = re.compile(rf"(?P<name>[\w.-]+)(?:=|: *)(?:{_SCHEME})?(?P<value>[^\"'].*)")
_PASSWORD_IN_URL = re.compile(r"://(?:[^\s/:@]*:)?([^\s/]+)@")
_PASSWORD_OF_USER = re.compile(r"(?<!\S)(?:-u|--user)[ =][\"']?[\w.@-]+:([^\s\"']+)")
_BEARER = re.compile(r"\b(?:Bearer|Basic) +([\w.~+/=-]+)")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{20,}")
_WHOLE_KEY = re.compile(r"[0-9a-f]{32,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|sk-[\w-]{12,}")
_LETTERS_AND_DIGITS = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w-]{12,}")

_UNKNOWN_HEADER = "an unknown header"
_Span = tuple[int, int]


def could_be_an_answer(key: str) -> bool:
    """Placeholders such as EMPTY, `anything` or 12345678 are words that an honest reply may hold."""
    return len(key) < 8 or (len(key) < 20 and (key.isalpha() or key.isdecimal()))


def names_a_secret(name: str) -> bool:
    """Whether a key, flag, header or variable of this name holds a secret, as `api_key` and `--token` do."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if not words or words[-1] == "tokens" or _INNOCENT_WORDS.intersection(words[-2:-1]):
        return False
    if name == "PWD":  # the shell's working folder
        return False
    if _SECRET_PHRASE.search(" ".join(words)) and not _ABOUT_A_SECRET.fullmatch(words[-1]):
        return True
    return bool(_SECRET_ENDING.search(words[-1])) or words[-1] in _SECRET_WORDS


def secret_variables() -> list[str]:
    """The values of the environment variables that are named like secrets, and could be no ordinary word."""
    values = (value.strip() for name, value in os.environ.items() if names_a_secret(name))
    return [value for value in values if not could_be_an_answer(value)]


def secrets_in(setting: Any) -> set[str]:
    """The secrets in a setting: a text, or lists and tables to any depth."""
    found: set[str] = set()
    variables = secret_variables()

    def note(text: str, name: str) -> str:
        found.update(text[start:end] for start, end in _spans(text, name, variables))
        return text

    _rewritten(setting, "", note)
    return found


def hidden(setting: Any) -> Any:
    """A copy of a setting with HIDDEN in place of each secret."""
    known = [*secret_variables(), *(secret for secret in secrets_in(setting) if not could_be_an_answer(secret))]

    def hide(text: str, name: str) -> str:
        pieces, done = [], 0
        for start, end in sorted(_spans(text, name, known)):
            pieces += [text[done:start], HIDDEN] if start >= done else []
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    return _rewritten(setting, "", hide)


def hidden_like(setting: Any, earlier: Any) -> Any:
    """A setting without what was hidden in it `earlier`. A variable that showed it to be a secret may now be unset."""
    return _paired(setting, earlier, lambda now, was: was if _fits(now, was, r"\S+") else now)


def restored(setting: Any, original: Any) -> Any:
    """A setting with its hidden secrets put back, wherever `original` has the same text around one."""
    return _paired(setting, original, lambda shown, clear: clear if _fits(clear, shown, ".+") else shown)


def _paired(setting: Any, other: Any, choose: Callable[[Any, Any], Any]) -> Any:
    """A copy in which each value is `choose(value, the value in the same place in other)`."""
    if isinstance(setting, dict) and isinstance(other, dict):
        return {key: _paired(value, other.get(key), choose) for key, value in setting.items()}
    if isinstance(setting, list) and isinstance(other, list) and len(setting) == len(other):
        return [_paired(*pair, choose) for pair in zip(setting, other, strict=True)]
    return choose(setting, other)


def _fits(clear: Any, shown: Any, secret: str) -> bool:
    """Whether `shown` is `clear` with secrets hidden, each of which matches the pattern `secret`."""
    if type(clear) not in (str, int) or not isinstance(shown, str) or HIDDEN not in shown:
        return False
    return bool(re.fullmatch(secret.join(map(re.escape, shown.split(HIDDEN))), str(clear), re.DOTALL))


def _rewritten(setting: Any, name: str, rewrite: Callable[[str, str], str]) -> Any:
    """A copy in which each text is `rewrite(text, the name that it stands under)`."""
    if isinstance(setting, dict):
        names = {key: _name_of(key, name) for key in setting} | {"value": str(setting.get("name", name))}
        return {key: _rewritten(value, names[key], rewrite) for key, value in setting.items()}
    if isinstance(setting, list):
        return [_rewritten(item, _name_at(setting, at) or name, rewrite) for at, item in enumerate(setting)]
    if type(setting) is int and setting > 99_999:  # a password of digits needs no quotes
        return HIDDEN if rewrite(str(setting), name) == HIDDEN else setting
    return rewrite(setting, name) if isinstance(setting, str) else setting


def _name_of(key: str, table: str) -> str:
    """A gateway may take its key in a header of any name, and a table such as `api_keys` holds keys of any name."""
    if names_a_secret(table) and table != "key" and not (_ABOUT_A_SECRET.fullmatch(key) or key in _NO_SECRET):
        return table
    is_unknown = table.lower().endswith("headers") and not (names_a_secret(key) or _PLAIN_HEADER.search(key))
    return _UNKNOWN_HEADER if is_unknown else key


def _name_at(items: list[Any], at: int) -> str:
    """The flag before an argument, or the first of a pair such as ["X-Api-Key", "..."]."""
    before = items[at - 1] if at else None
    if not isinstance(before, str) or str(items[at]).startswith("--"):
        return ""
    is_pair = len(items) == 2 and re.fullmatch(r"[\w-]+", before)
    return before if is_pair or re.fullmatch(r"--?[\w.-]+", before) else ""


def _spans(text: str, name: str, known: Collection[str]) -> Iterator[_Span]:
    """Where the secrets are in a text that stands under a name. They may overlap."""
    spans = [*_named(text, name), *_assigned(text, name), *_by_form(text, name)]
    yield from (span for span in spans if HIDDEN not in text[slice(*span)] and not _PLACEHOLDER.fullmatch(text, *span))
    for secret in known:
        yield from (found.span() for found in re.finditer(re.escape(secret), text))


def _named(text: str, name: str) -> Iterator[_Span]:
    # A bare `key` is as often that of a pair of key and value.
    if names_a_secret(name) and not (name == "key" and text.isalpha()):
        yield scheme.end() if (scheme := re.match(_SCHEME, text)) else 0, len(text)
    elif name in ("-u", "--user") and (login := re.fullmatch(r"[\w.@-]+:(.+)", text)):
        yield login.span(1)
    elif name in ("-k", "-p", "-t", _UNKNOWN_HEADER) and _LETTERS_AND_DIGITS.fullmatch(text):
        yield 0, len(text)  # these hold a key, a password or a token as often as anything else


def _assigned(text: str, name: str) -> Iterator[_Span]:
    """A text that is one assignment has a value that may hold spaces. That of `sh -c` is a script."""
    if name != "-c" and (whole := _WHOLE_ASSIGNMENT.fullmatch(text)) and names_a_secret(whole["name"]):
        yield whole.span("value")
    for found in _ASSIGNMENT.finditer(text):
        # Code and prose have names too, as in `max(rows, key=len)`.
        is_code = not (found["quote"] or found["name"].isupper() or "-" in found["name"])
        is_code = is_code and text[found.start() - 1 : found.start()] not in ("?", "&")
        if names_a_secret(found["name"]) and not (is_code and not re.fullmatch(r"[^([]*\d[^([]*", found["value"])):
            yield found.span("value")


def _by_form(text: str, name: str) -> Iterator[_Span]:
    yield from (found.span() for found in ISSUED_KEY.finditer(text))
    yield from (found.span(1) for form in (_PASSWORD_IN_URL, _PASSWORD_OF_USER) for found in form.finditer(text))
    yield from (found.span(1) for found in _BEARER.finditer(text) if not could_be_an_answer(found[1]))
    if not _NAMES_A_VERSION.search(name):
        yield from (found.span() for found in _LONG_WORD.finditer(text) if _looks_random(found[0]))
        yield from [(0, len(text))] if _WHOLE_KEY.fullmatch(text) else []


def _looks_random(word: str) -> bool:
    """Digits and both cases, and not a name made of words, such as Qwen2ForCausalLM."""
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{2,}", word)))
    return not word.isalpha() and word not in (word.lower(), word.upper()) and in_words < 0.75 * len(word)
