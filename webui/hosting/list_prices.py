"""The providers' list prices, from the table that ships inside `genai-prices`."""

from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal

from genai_prices import Usage, calc_price
from genai_prices.types import PriceCalculation, TieredPrices

from webui.insights.context import Price


def list_price(model: str, endpoint: str | None) -> Price | None:
    """In US dollars, for a prompt of ordinary length."""
    found = _find(model, endpoint)
    if found is None:
        return None
    rates = found.model_price
    fresh, output = _base(rates.input_mtok), _base(rates.output_mtok)
    if fresh is None or output is None:
        return None
    return Price(input=fresh, output=output, cached=_base(rates.cache_read_mtok))


def _find(model: str, endpoint: str | None) -> PriceCalculation | None:
    """The endpoint's own price; or, as for a gateway, that of the model's maker."""
    # A fixed hour, so that a provider's night rate does not change what yesterday cost.
    noon = datetime.now(UTC).replace(hour=12, minute=0)
    bare = model.rpartition("/")[2]
    for name, url in ((model, endpoint), (bare, endpoint), (bare, None)):
        with suppress(LookupError):
            return calc_price(Usage(), name, provider_api_url=url, genai_request_timestamp=noon)
    return None


def _base(rate: Decimal | TieredPrices | None) -> float | None:
    rate = rate.base if isinstance(rate, TieredPrices) else rate
    return None if rate is None else float(rate)
