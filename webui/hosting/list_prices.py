"""The providers' list prices, from the table that ships inside `genai-prices`."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices, calc_unit_price

from webui.insights.calls import Tokens, Usage
from webui.insights.context import Price
from webui.insights.cost import ListPrice

_FREE = Price(input=0, output=0)


@dataclass(frozen=True, slots=True)
class _TablePrice:
    model: ModelInfo | None
    """None for a free one."""

    @property
    def current(self) -> Price:
        if self.model is None:
            return _FREE
        rates = self.model.get_prices(datetime.now(UTC))
        fresh, output = _rate(rates.input_mtok, 0) or 0, _rate(rates.output_mtok, 0) or 0
        return Price(input=fresh, output=output, cached=_rate(rates.cache_read_mtok, 0))

    def cost(self, usage: Usage) -> float:
        if self.model is None:
            return 0
        return sum(_cost(self.model.get_prices(_time(each)), each) for each in usage.rated.values())


def list_price(model: str, endpoint: str | None) -> ListPrice | None:
    """The endpoint's own price; or, as for a gateway, that of the model's maker."""
    if model.endswith(":free"):
        return _TablePrice(None)
    bare = model.rpartition("/")[2]
    for name, url in ((model, endpoint), (bare, endpoint), (bare, None)):
        with suppress(LookupError):
            found = genai_prices.calc_price(genai_prices.Usage(), name, provider_api_url=url)
            rates = found.model_price
            is_priced = rates.input_mtok is not None and rates.output_mtok is not None
            return _TablePrice(found.model) if is_priced else None
    return None


def _time(tokens: Tokens) -> datetime:
    return datetime.fromtimestamp(tokens.time, UTC) if tokens.time else datetime.now(UTC)


def _cost(rates: ModelPrice, tokens: Tokens) -> float:
    """The library's own sum takes its tier from the count, which here is that of many calls."""

    def rate(*choices: Decimal | TieredPrices | None) -> float:
        found = (_rate(each, tokens.longest_prompt) for each in choices)
        return next((each for each in found if each is not None), 0)

    fresh, written, for_an_hour = (
        rates.input_mtok,
        rates.cache_write_mtok,
        tokens.written_for_an_hour,
    )
    return (
        max(tokens.prompt - tokens.cached - tokens.written, 0) * rate(fresh)
        + tokens.cached * rate(rates.cache_read_mtok, fresh)
        + (tokens.written - for_an_hour) * rate(written, fresh)
        + for_an_hour * rate(rates.cache_write_1h_mtok, written, fresh)
        + tokens.output * rate(rates.output_mtok)
    ) / 1e6


def _rate(price: Decimal | TieredPrices | None, prompt: int) -> float | None:
    """For a million tokens, in a call with a prompt of this length."""
    return None if price is None else float(calc_unit_price(price, 1, prompt, 1))
