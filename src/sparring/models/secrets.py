"""Keeps secrets out of the errors and replies that are stored or shown. Servers and programs echo them."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

from sparring.models.secret_finding import ISSUED_KEY, MARK, could_be_an_answer, secret_variables


def _pattern(keys: Iterable[str]) -> re.Pattern[str] | None:
    spellings = {
        spelling
        for key in keys
        for spelling in (key, json.dumps(key)[1:-1], key.replace("/", "\\/"), quote(key, safe="", errors="replace"))
    }
    return re.compile("|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))) if spellings else None


class Secrets:
    """The secrets that are given, and the values of the environment variables that are named like secrets."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        given = [key for key in keys if key]
        telling = [*(key for key in given if not could_be_an_answer(key)), *secret_variables()]
        self._in_errors, self._in_replies = _pattern([*given, *telling]), _pattern(telling)

    def from_error(self, text: str) -> str:
        """Nothing grades an error, so it also loses short secrets, and whatever has the form of a service's key."""
        return ISSUED_KEY.sub(MARK, self._in_errors.sub(MARK, text) if self._in_errors else text)

    def from_reply(self, text: str) -> str:
        return self._in_replies.sub(MARK, text) if self._in_replies else text
