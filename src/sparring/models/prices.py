"""What a call cost, and the most that it could."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from sparring.models.provider import Model
from sparring.models.spec import Price
from sparring.models.types import Reply, Usage

# Chat templates add tokens of their own: a few to each message, and sometimes a default system prompt.
_TEMPLATE_TOKENS, _TOKENS_A_MESSAGE = 300, 16
_WRITE_MARKUP = 1.25  # of every provider that bills cache writes
_REPRICING = {"service_tier", "speed", "inference_geo"}  # options under which the list's price is wrong


class UnitPrices(msgspec.Struct):
    """Dollars a million tokens, for a short prompt. `source` is `config`, `genai-prices` or `free`."""

    input: float
    output: float
    cached: float
    cache_written: float
    source: str


class Pricing:
    """The user's price if there is one, else that of the offline list. Unknown stays unknown."""

    def __init__(self, model: Model) -> None:
        price = model.spec.price or (Price(0, 0) if model.free else None)
        self.free = price is not None and not any((price.input, price.output, price.cached, price.cache_written))
        self._rate: Callable[[Usage], float] | None = None
        self._own = price is not None
        self._source = "config" if model.spec.price else "free" if model.free else "genai-prices"
        self._writes = bool(model.price_list or (price and price.cache_written))  # cache writes may cost extra
        if price:
            self._rate = partial(_at_price, price)
        elif model.price_list and not _REPRICING & model.spec.options.keys():
            self._rate = _listed(model.price_list, model.spec.remote_name)

    @property
    def known(self) -> bool:
        return self._rate is not None

    def cost(self, usage: Usage | None) -> float | None:
        if self.free:
            return 0.0
        return self._rate(usage) if self._rate and usage else None

    def charged(self, reply: Reply) -> float | None:
        """What the provider states, unless the user's own price comes to more, or says that the model is free."""
        computed = self.cost(reply.usage)
        if reply.cost is None or self.free:
            return computed
        return max(reply.cost, computed or 0.0) if self._own else reply.cost

    def rates(self) -> tuple[float, float] | None:
        """Dollars a million tokens of input and of output, for a short prompt."""
        return (1e3 * self._rate(Usage(1000, 0)), 1e3 * self._rate(Usage(0, 1000))) if self._rate else None

    def unit_prices(self) -> UnitPrices | None:
        if self._rate is None:
            return None
        usages = Usage(1000, 0), Usage(0, 1000), Usage(1000, 0, cached=1000), Usage(1000, 0, cache_written=1000)
        fresh, output, cached, written = (round(1e3 * self._rate(usage), 9) for usage in usages)
        return UnitPrices(fresh, output, cached, written, self._source)

    def worst(self, messages: int, size: int, max_tokens: int) -> float | None:
        """A bound, not a guess: no token is shorter than a byte, and the reply may fill its cap."""
        if self.free or self._rate is None:
            return self.cost(None)
        prompt = size + _TEMPLATE_TOKENS + _TOKENS_A_MESSAGE * messages
        plain = self._rate(Usage(prompt, max_tokens))
        return max(plain, self._rate(Usage(prompt, max_tokens, cache_written=prompt))) if self._writes else plain


def _at_price(price: Price, usage: Usage) -> float:
    fresh = max(0, usage.input - usage.cached - usage.cache_written)
    cached = usage.cached * (price.input if price.cached is None else price.cached)
    written = usage.cache_written * (
        _WRITE_MARKUP * price.input if price.cache_written is None else price.cache_written
    )
    return (fresh * price.input + cached + written + usage.output * price.output) / 1e6


def _listed(provider: str, name: str) -> Callable[[Usage], float] | None:
    import genai_prices  # slow to import

    try:
        entry = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), name, provider_id=provider)
    except LookupError:
        return None

    def rate(usage: Usage) -> float:
        counts: Any = genai_prices.Usage(
            input_tokens=max(usage.input, usage.cached + usage.cache_written),
            cache_read_tokens=usage.cached,
            cache_write_tokens=usage.cache_written,
            output_tokens=usage.output,
        )
        return float(entry.model.calc_price(counts, entry.provider).total_price)

    return rate
