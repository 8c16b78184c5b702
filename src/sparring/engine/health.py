"""How hard to press one model's endpoint, and when to give up on a call or on the model."""

import random

import msgspec

from sparring.engine.ledger import Attempt
from sparring.engine.rate_limits import RateLimit

_FIRST_WAIT, _LONGEST_BACKOFF = 0.25, 30.0
_LONGEST_TOTAL_WAIT = 900
_IMPATIENT_RETRIES = 2
_LOSSES_IN_A_ROW = 50
_TIMEOUT_WEIGHT = 4
_TIMES_PASSED_OVER = 3


class Tries(msgspec.Struct):
    """The failures of one call so far."""

    failures: int = 0
    throttles: int = 0
    waited: float = 0.0
    sent: int = 0  # the number of its last request
    successes_seen: int = -1
    account_successes_seen: int = 0
    passed_over: int = 0  # its throttles in a row before which only the account's other models got through


class Health:
    """A model keeps to its own rate limit, and to that of its `account` if other models share that."""

    def __init__(self, concurrency: int, retries: int, account: RateLimit | None = None) -> None:
        self.retries = retries
        self.down: str | None = None
        self._own, self._account = RateLimit(concurrency), account
        self._limits = [self._own, account] if account else [self._own]
        self._throttled_alone = False
        self._losses_in_a_row = 0
        self._jitter = random.Random()

    @property
    def in_flight(self) -> int:
        return self._own.in_flight

    @property
    def has_room(self) -> bool:
        return self._own.has_room and (self._account is None or self._account.has_room)

    @property
    def paused_until(self) -> float:
        return max(self._own.paused_until, self._account.paused_until if self._account else 0.0)

    def send(self, tries: Tries, request: int) -> None:
        tries.sent = request
        for limit in self._limits:
            limit.send(request)

    def land(self) -> None:
        """A request is no longer in flight."""
        for limit in self._limits:
            limit.in_flight -= 1

    def succeed(self, tries: Tries) -> None:
        for limit in self._limits:
            limit.succeed(tries.sent)
        self._losses_in_a_row, self._throttled_alone = 0, False

    def forgive(self) -> None:
        """Give the next calls their full retries again."""
        self._losses_in_a_row = 0

    def fail(self, attempt: Attempt, tries: Tries, patient: bool) -> float | None:
        """The seconds to wait before the next try, or None to give the call up."""
        if attempt.fault in ("denied", "quota"):
            self.down = self.down or attempt.reply.detail
            return None
        if attempt.fault == "throttled":
            self._throttle(attempt, tries)
        else:
            tries.failures += _TIMEOUT_WEIGHT if attempt.fault == "timeout" else 1
        # Once one call has been lost in an outage, the next need not wait as long to learn the same.
        allowed = self.retries if patient and not self._losses_in_a_row else min(self.retries, _IMPATIENT_RETRIES)
        wait = self._wait(attempt, tries)
        tries.waited += wait
        spent = tries.failures > allowed or tries.throttles > 2 * allowed or tries.waited > _LONGEST_TOTAL_WAIT
        if attempt.fault == "rejected" or spent:
            self._losses_in_a_row += 1
            if self._losses_in_a_row >= max(_LOSSES_IN_A_ROW, self._own.ceiling) or attempt.fault == "unreachable":
                self.down = self.down or attempt.reply.detail
            return None
        return wait

    def _wait(self, attempt: Attempt, tries: Tries) -> float:
        backoff = min(_LONGEST_BACKOFF, _FIRST_WAIT * 2.0 ** min(tries.failures + tries.throttles - 1, 20))
        if attempt.retry_after is None:
            return backoff * self._jitter.uniform(0.5, 1)
        return max(attempt.retry_after, backoff / 4) * self._jitter.uniform(1, 1.1)

    def _throttle(self, attempt: Attempt, tries: Tries) -> None:
        self._own.throttle(tries.sent, attempt.retry_after)
        # While other calls get through, a 429 only means that this one must wait its turn.
        shut_out = self._own.successes == tries.successes_seen
        tries.throttles = tries.throttles + 1 if shut_out else 1
        tries.successes_seen = self._own.successes
        if account := self._account:
            # Some limits are one model's alone. A model that stays shut out must not keep the others waiting.
            others_got_through = account.successes > tries.account_successes_seen
            tries.passed_over = tries.passed_over + others_got_through if shut_out else 0
            tries.account_successes_seen = account.successes
            self._throttled_alone |= tries.passed_over >= _TIMES_PASSED_OVER
            if not self._throttled_alone:
                account.throttle(tries.sent, attempt.retry_after)
