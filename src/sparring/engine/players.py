"""The models of a run, ready to be called."""

import asyncio
import json
import math
import shlex
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from sparring.engine.config import Config
from sparring.engine.earlier_cap import EarlierCap
from sparring.engine.journal import PREFLIGHT
from sparring.engine.ledger import Attempt
from sparring.errors import InputError
from sparring.models.caps import DEFAULT_CAP, CapFinder, Fit, default_cap
from sparring.models.faults import Fault
from sparring.models.finishes import NOTHING_GENERATED, checked_against_cap, checked_tool_calls, generated_nothing
from sparring.models.prices import Pricing
from sparring.models.provider import Model, RunInfo, connect
from sparring.models.reading import parsed, settled, warned
from sparring.models.refusals import Refusals
from sparring.models.sampling import ignored_settings
from sparring.models.secrets import Secrets
from sparring.models.spec import ModelSpec
from sparring.models.types import Message, Outcome, Reply, Request, Usage
from sparring.text import digest, shorten, well_formed

_OWN_FAULTS = {"too_long": Outcome.TOO_LONG, "refused": Outcome.REFUSED, "unparsed": Outcome.UNPARSED}
_CUT_PROMPT = "were billed for far fewer tokens than the prompt has words. The server may be cutting prompts"
_LOWERED_CAP = "had the output cap lowered to fit the context"
_CUT_BY_SERVER = "were cut off below the run's output cap, since the model or its context allows no more"
_NO_KEY_SENT = "No key was sent, since base_url is not the provider's own address. Name one with api_key_env."
_LONG_PROMPT_WORDS = 1000
_MINI_IMAGE_TOKENS = 48_169  # gpt-4o-mini counts an image 33 times over, so that it costs as much as with gpt-4o
_BATCHED_AT_ONCE, _BATCH_PRICE = 5000, 0.5

Batch = Callable[[Request], Awaitable[Reply | Fault]]


def spec_digest(spec: ModelSpec) -> bytes:
    """The digest of the settings that a model's replies depend on."""
    return digest(json.dumps(spec.locked(), sort_keys=True).encode())


class Player:
    """A model with its price, its output cap and the digest from which its requests' digests start."""

    def __init__(self, spec: ModelSpec, model: Model, budgeted: bool, secrets: Secrets, cap: int = DEFAULT_CAP) -> None:
        """`cap` applies unless the spec has its own."""
        self.spec, self.model, self._secrets = spec, model, secrets
        self.pricing = Pricing(model)
        self.rates = self.pricing.rates() if budgeted else None
        self.concurrency = spec.concurrency or model.default_concurrency
        self.open_work = max(self.concurrency, _BATCHED_AT_ONCE) if spec.batch else self.concurrency
        self.cap = spec.max_tokens or (cap if "max_tokens" in model.settings else None)
        self._caps, self._refusals = CapFinder(is_default=spec.max_tokens is None), Refusals()
        self._for_next_batch: dict[tuple[str, int], Fit] = {}
        self.digest = spec_digest(spec)
        self.first_guess = self.worst(0, 0) or 0.0

    def worst(self, messages: int, size: int, batched: bool = False) -> float | None:
        """The most that a call of so many messages and tokens can cost. Without a cap there is no bound."""
        if not self.cap:
            return _billed(self.pricing.cost(None), batched)
        # Where a reply takes several requests, each reads the prompt again, and all that was written before it.
        each = self.model.tokens_a_request or self.cap
        requests = math.ceil(self.cap / each)
        size = requests * size + each * sum(range(requests))
        return _billed(self.pricing.worst(requests * messages, size, self.cap), batched)

    def worst_of(self, request: Request, size: int, batched: bool) -> float | None:
        """`worst` for a request whose messages have this `size`."""
        if "gpt-4o-mini" in self.spec.model:
            size += _MINI_IMAGE_TOKENS * sum(len(message.images) for message in request.messages)
        return self.worst(len(request.messages), size + request.tools_size, batched)

    def require(self, name: str, need: str) -> None:
        """Raise InputError unless the model takes `tools` or `images`, whichever is the `need`."""
        if not getattr(self.model, f"takes_{need}"):
            raise InputError(
                f"models.{name}: the '{self.spec.provider}' provider cannot take {need}, which this protocol sends. "
                "Reach the model through another provider, or leave it out."
            )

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
        attempt = await self._attempt(request, words, read, batch)
        self._refusals.note(request, attempt.reply)
        return replace(attempt, seconds=time.monotonic() - started)

    async def _attempt(
        self, request: Request, words: int, read: Callable[[str], object], batch: Batch | None
    ) -> Attempt:
        try:
            self._check_sampling(request, None)
            reply = self._refusals.foregone(request) or await self._within_cap(request, batch)
            self._check_sampling(request, reply)
        except Fault as fault:
            cost = self.cost(fault.usage, bool(batch)) if fault.billed or fault.usage else 0.0
            return self._failed(request, fault, cost)
        cost = _billed(self.pricing.charged(reply), bool(batch)) if reply.billed else 0.0
        if generated_nothing(reply):
            return self._failed(request, Fault("transient", NOTHING_GENERATED, usage=reply.usage), cost)
        reply = parsed(settled(reply, self.spec, self._secrets, request.tools), self.spec, read)
        if reply.usage and words > _LONG_PROMPT_WORDS and reply.usage.input < words / 2:
            reply = warned(reply, _CUT_PROMPT)
        if ignored := ignored_settings(self.spec, reply):
            reply = warned(reply, f"set {ignored}, which the model that answered ignores")
        return Attempt(reply, cost, 0.0)

    def _failed(self, request: Request, fault: Fault, cost: float | None) -> Attempt:
        # A test call that is refused or does not fit shows a mistake in the set-up, and must not be frozen.
        kind = "rejected" if request.stage == PREFLIGHT and fault.kind in _OWN_FAULTS else fault.kind
        detail = self.without_keys(fault.detail)
        if not (self.model.is_home or self.model.key) and detail.startswith(("HTTP 401", "HTTP 403")):
            detail = f"{detail} {_NO_KEY_SENT}"
        reply = Reply(Message("assistant", ""), _OWN_FAULTS.get(kind, Outcome.ERROR), kind, fault.usage, detail=detail)
        return Attempt(reply, cost, 0.0, kind, fault.retry_after)

    def _check_sampling(self, request: Request, reply: Reply | None) -> None:
        """Fail the test call, as the service should have. A run that has passed it can still be resumed."""
        if request.stage == PREFLIGHT and (ignored := ignored_settings(self.spec, reply)):
            model, usage = (reply.served, reply.usage) if reply else (self.spec.remote_name, None)
            raise Fault("rejected", f"{model} accepts {ignored}, but to no effect. Remove that.", usage=usage)

    async def _within_cap(self, request: Request, batch: Batch | None) -> Reply:
        """Some servers refuse a cap that the model or its context could not hold. That is no failure of the model's."""
        place = request.conversation, len(request.messages)
        fit = self._for_next_batch.pop(place, None) or self._caps.first(request)
        while True:
            try:
                reply = await self._send(replace(request, max_tokens=fit.cap), batch)
                break
            except Fault as fault:
                if (smaller := self._caps.after(fit, fault, request)) is None:
                    raise
                if batch:
                    self._for_next_batch[place] = smaller
                    raise Fault("transient", f"the output cap was too high: {fault.detail}") from None
                fit = smaller
        self._caps.learn(fit)
        reply = checked_tool_calls(checked_against_cap(reply, fit.cap), request)
        if self.spec.max_tokens:
            return reply if fit.cap == request.max_tokens else warned(reply, _LOWERED_CAP)
        # Later calls reserve no more than the server has said that it takes.
        self.cap = min(filter(None, (self.cap, fit.limit, fit.window)), default=None) if fit.cap else None
        was_lowered = fit.cap and (fit.limit or fit.window or fit.cap != request.max_tokens)
        return warned(reply, _CUT_BY_SERVER) if was_lowered and reply.outcome == Outcome.TRUNCATED else reply

    async def _send(self, request: Request, batch: Batch | None) -> Reply:
        if batch:
            if isinstance(reply := await batch(request), Fault):
                raise reply
            return reply
        try:
            async with asyncio.timeout(self.spec.timeout):
                return await self.model.complete(request)
        except TimeoutError:
            raise Fault("timeout", f"no reply within the timeout of {self.spec.timeout:g} s", billed=True) from None


def _billed(cost: float | None, batched: bool) -> float | None:
    return cost * _BATCH_PRICE if cost and batched else cost


def make_players(config: Config, run_info: RunInfo, earlier: EarlierCap | None = None) -> dict[str, Player]:
    """The players by id. Refuses a budget that could not be kept."""
    models = {name: connect(name, spec, run_info) for name, spec in config.models.items()}
    secrets = Secrets(secret for model in models.values() for secret in (model.key or "", *model.spec.secrets()))
    prices = [Pricing(model) for model in models.values() if config.budget is not None and not model.spec.max_tokens]
    cap = default_cap(config.budget, lambda cap: max((each.worst(0, 0, cap) or 0.0 for each in prices), default=0.0))
    cap = earlier.next_cap(cap) if earlier else cap
    players = {
        player_id: Player(config.models[name], models[name], config.budget is not None, secrets, cap)
        for player_id, name in config.names.items()
    }
    if config.budget is not None:
        _require_prices({config.names[key]: player for key, player in players.items() if not player.pricing.free})
    return players


def _require_prices(paid: dict[str, Player]) -> None:
    """Every call under a budget needs a cap and a price. The error names all the models that lack one."""

    def flags(names: list[str], price: str) -> str:
        return " ".join(f"--set {shlex.quote(f'models.{name}.price={price}')}" for name in names)

    free = "{input=0,output=0}"
    if names := [name for name, player in paid.items() if "max_tokens" not in player.model.settings]:
        raise InputError(
            f"budget: cannot be kept, since calls to {', '.join(names)} cannot be capped. "
            f"If they are free, add {flags(names, free)}."
        )
    if names := [name for name, player in paid.items() if not player.pricing.known]:
        raise InputError(
            f"budget: cannot be kept, since no price is known for {', '.join(f'models.{name}' for name in names)}. "
            f"Add {flags(names, '{input=1,output=2}')} with the real dollars a million tokens, or {free} if free."
        )
