"""How many calls may be in flight, for one model or for all the models of an account, as learned from 429s."""

import re
import time
from collections import defaultdict
from collections.abc import Hashable, Mapping

from sparring.engine.players import Player
from sparring.models.provider import Model

_THROTTLES_IN_A_ROW = 3


class RateLimit:
    """The window of calls in flight shrinks by a quarter on a 429, and grows by one for each window of successes.

    Requests are known by their numbers, which rise in the order in which they are sent.
    """

    def __init__(self, ceiling: int) -> None:
        self.ceiling, self.window = ceiling, float(ceiling)
        self.in_flight = self.successes = 0
        self.paused_until = 0.0
        self._last_sent = self._sent_at_last_cut = self._first_throttled = self._throttles_in_a_row = 0

    @property
    def has_room(self) -> bool:
        return self.in_flight < int(self.window)

    def send(self, request: int) -> None:
        self.in_flight += 1
        self._last_sent = request

    def succeed(self, request: int) -> None:
        self.window = min(self.ceiling, self.window + 1 / self.window)
        self.successes += 1
        if request > self._first_throttled:  # one that was let in earlier does not show that the limit has lifted
            self._throttles_in_a_row = 0

    def throttle(self, request: int, retry_after: float | None) -> None:
        if request > self._sent_at_last_cut:  # requests sent before the last cut say nothing new
            self.window = max(1.0, 0.75 * min(self.window, self.in_flight + 1))
            self._sent_at_last_cut = self._last_sent
        if not self._throttles_in_a_row:
            self._first_throttled = request
        self._throttles_in_a_row += 1
        if self._throttles_in_a_row >= _THROTTLES_IN_A_ROW and retry_after:
            self.paused_until = max(self.paused_until, time.monotonic() + retry_after)


def account_limits(players: Mapping[str, Player]) -> dict[str, RateLimit]:
    """The limit of each player that shares its account with another. It starts at the sum of their slots."""
    accounts: defaultdict[Hashable, list[str]] = defaultdict(list)
    for name, player in players.items():
        accounts[_account(player.model) or name].append(name)
    limits: dict[str, RateLimit] = {}
    for names in accounts.values():
        if len(names) > 1:
            limits |= dict.fromkeys(names, RateLimit(sum(players[name].concurrency for name in names)))
    return limits


def address_of(model: Model) -> str:
    """The URL at which a model is called, or nothing."""
    return one_spelling(getattr(model, "url", None) or model.spec.base_url or "")


def one_spelling(url: str) -> str:
    """An address without the API's version and route, which users may or may not write."""
    return re.sub(r"(/v1)?(/chat/completions)?/*$", "", url).replace("//localhost:", "//127.0.0.1:", 1)


def _account(model: Model) -> Hashable:
    """An address and a key, or an agent's client, which has one login. Programs and local weights have none."""
    spec = model.spec
    if spec.provider in ("baseline", "command", "local"):
        return None
    service = spec.remote_name.partition("/")[0] if spec.provider == "agent" else address_of(model) or spec.provider
    return service, model.key, frozenset(spec.secrets())
