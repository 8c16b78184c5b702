"""The models of a run, ready to be called."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from sparring.engine.config import Config
from sparring.engine.journal import PREFLIGHT
from sparring.engine.ledger import Attempt
from sparring.errors import InputError
from sparring.models.faults import Fault
from sparring.models.overflow import smaller_cap
from sparring.models.prices import Pricing
from sparring.models.provider import Model, Site, connect
from sparring.models.reading import answer_text, settled, warned
from sparring.models.secrets import Secrets
from sparring.models.spec import DEFAULT_MAX_TOKENS, ModelSpec
from sparring.models.types import Message, Outcome, Reply, Request, Usage
from sparring.text import digest, shorten, well_formed

_OWN_FAULTS = {"too_long": Outcome.TOO_LONG, "refused": Outcome.REFUSED}
_CUT_PROMPT = "were billed for far fewer tokens than the prompt has words. The server may be cutting prompts"
_LOWERED_CAP = "had the output cap lowered to fit the context"
_LONG_PROMPT_WORDS = 1000
_BATCHED_AT_ONCE, _BATCH_PRICE = 5000, 0.5

Batch = Callable[[Request], Awaitable[Reply | Fault]]


class Player:
    """A model with its price, its output cap and the digest from which its requests' digests start."""

    def __init__(self, spec: ModelSpec, model: Model, budgeted: bool, secrets: Secrets) -> None:
        self.spec, self.model, self._secrets = spec, model, secrets
        self.pricing = Pricing(model)
        self.rates = self.pricing.rates() if budgeted else None
        self.seats = spec.concurrency or model.default_concurrency
        self.concurrency = max(self.seats, _BATCHED_AT_ONCE) if spec.batch else self.seats  # how much work to open
        needs_cap = model.needs_cap or (budgeted and not self.pricing.free)
        self.cap = spec.max_tokens or (DEFAULT_MAX_TOKENS if needs_cap else None)
        self.digest = digest(json.dumps(spec.pinned(), sort_keys=True).encode())
        self.first_guess = self.worst(0, 0) or 0.0

    def worst(self, messages: int, size: int, batched: bool = False) -> float | None:
        """The most that a call of so many messages and bytes can cost. Without a cap there is no bound."""
        return _billed(self.pricing.worst(messages, size, self.cap) if self.cap else self.pricing.cost(None), batched)

    def cost(self, usage: Usage | None, batched: bool) -> float | None:
        return _billed(self.pricing.cost(usage), batched)

    def without_keys(self, error: str) -> str:
        """An error's text, fit to store and show."""
        return shorten(self._secrets.from_error(well_formed(error)), 1500)

    async def attempt(
        self, request: Request, words: int, read: Callable[[str], object], batch: Batch | None = None
    ) -> Attempt:
        """One try, within the deadline or through `batch`. `words` is the prompt's length; `read` says what parses."""
        started = time.monotonic()
        try:
            reply = await (_batched(batch, request) if batch else self._complete(request))
        except Fault as fault:
            # A test call that is refused or does not fit shows a mistake in the set-up, and must not be frozen.
            kind = "rejected" if request.stage == PREFLIGHT and fault.kind in _OWN_FAULTS else fault.kind
            detail = self.without_keys(fault.detail)
            outcome = _OWN_FAULTS.get(kind, Outcome.ERROR)
            reply = Reply(Message("assistant", ""), outcome, kind, fault.usage, detail=detail)
            cost = self.cost(fault.usage, bool(batch)) if fault.billed or fault.usage else 0.0
            return Attempt(reply, cost, time.monotonic() - started, kind, fault.retry_after)
        reply = settled(reply, self.spec, self._secrets)
        if reply.outcome == Outcome.ANSWERED and read(answer_text(reply.message, self.spec)) is None:
            reply = replace(reply, outcome=Outcome.UNPARSED)
        if reply.usage and words > _LONG_PROMPT_WORDS and reply.usage.input < words / 2:
            reply = warned(reply, _CUT_PROMPT)
        return Attempt(reply, _billed(self.pricing.charged(reply), bool(batch)), time.monotonic() - started)

    async def _complete(self, request: Request) -> Reply:
        """Some servers refuse a cap that the context could not hold. That is no failure of the model's."""
        try:
            async with asyncio.timeout(self.spec.timeout):
                reply = await self.model.complete(request)
            filled = reply.usage and request.max_tokens and reply.usage.output >= request.max_tokens
            return replace(reply, outcome=Outcome.TRUNCATED) if filled and not reply.finish else reply
        except TimeoutError:
            raise Fault("timeout", f"no reply within the timeout of {self.spec.timeout:g} s", billed=True) from None
        except Fault as fault:
            cap = smaller_cap(fault.detail, request.max_tokens) if fault.kind == "too_long" else None
            if cap is None:
                raise
        reply = await self._complete(replace(request, max_tokens=cap))
        return reply if _LOWERED_CAP in reply.warning else warned(reply, _LOWERED_CAP)


async def _batched(batch: Batch, request: Request) -> Reply:
    if isinstance(reply := await batch(request), Fault):
        raise reply
    return reply


def _billed(cost: float | None, batched: bool) -> float | None:
    return cost * _BATCH_PRICE if cost and batched else cost


def make_players(config: Config, site: Site) -> dict[str, Player]:
    """The players by id. Refuses a budget that could not be kept."""
    models = {name: connect(name, spec, site) for name, spec in config.models.items()}
    secrets = Secrets(model.key for model in models.values() if model.key)
    players = {}
    for player_id, name in config.names.items():
        player = players[player_id] = Player(config.models[name], models[name], config.budget is not None, secrets)
        if config.budget is None or player.pricing.free:
            continue
        if "max_tokens" not in player.model.settings:
            cause = f"a call to the '{player.spec.provider}' provider cannot be capped"
            raise InputError(f"budget: cannot be kept for models.{name}, since {cause}. If it is free, price it at 0.")
        if not player.pricing.known:
            raise InputError(
                f"budget: cannot be kept, since no price is known for models.{name}. "
                "Give it price = { input = ..., output = ... }, in dollars a million tokens."
            )
    return players
