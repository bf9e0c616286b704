"""What model calls cost, from the price list that genai-prices ships or from the user."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import genai_prices

from compare.lab.impls.variant import Variant
from compare.shared.errors import InputError
from compare.shared.protocol import PROVIDERS


class CallTokens(NamedTuple):
    """Of one call: long requests cost more a token on some models, so calls are priced apart."""

    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int


@dataclass(frozen=True)
class Tariff:
    variant: Variant
    per_million: tuple[float, float] | None = None

    @property
    def source(self) -> str:
        if self.per_million:
            return "USD {:g} in and {:g} out a million tokens".format(*self.per_million)
        return f"{self.variant.model_name} in genai-prices {genai_prices.__version__}"

    def cost(self, calls: Sequence[CallTokens]) -> float:
        return sum(map(self._cost, calls))

    def _cost(self, call: CallTokens) -> float:
        if self.per_million:
            price_in, price_out = self.per_million
            return (call.input_tokens * price_in + call.output_tokens * price_out) / 1e6
        if not self.variant.model_id:
            # Impls on different wires share one price, so no provider's cache rules may count.
            call = call._replace(cache_read_tokens=0, cache_write_tokens=0)
        usage = genai_prices.Usage(**call._asdict())
        name, provider = self.variant.model_name, PROVIDERS[self.variant.wire]
        return float(genai_prices.calc_price(usage, name, provider_id=provider).total_price)


def find_tariff(variant: Variant, price: str | None) -> Tariff | None:
    """None for a model whose price is not known."""
    if price is not None:
        try:
            price_in, price_out = map(float, price.split("/"))
        except ValueError:
            price_in = price_out = math.nan
        if not (0 <= price_in < math.inf and 0 <= price_out < math.inf):
            raise InputError(f"--price {price!r} is not IN/OUT in USD a million tokens; try 3/15")
        return Tariff(variant, (price_in, price_out))
    tariff = Tariff(variant)
    try:
        tariff.cost([CallTokens(1, 1, 0, 0)])
    except LookupError:
        return None
    return tariff
