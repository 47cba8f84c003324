"""The price of one of each kind at an owner's rate, which may leave most kinds out."""

from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from msgspec.structs import replace

from budgets.pricing import catalog, unit_prices
from budgets.pricing.catalog import Prices
from budgets.pricing.counts import TOKENS, Usage
from budgets.pricing.unit_prices import (
    FEES,
    SLOW_TIERS,
    STANDARD_TIERS,
    TOKEN_PRICES,
    UNLISTED_AUDIO,
    Quote,
    plain_kind,
    scaled,
    token_price,
)
from budgets.rules.rates import Rate

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

FALLBACK = Rate(
    input=30, output=180, cache_read=3, cache_write="37.5", cache_write_1h=60, priority=2
)
_GIVEN = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


def at_rate(rate: Rate, part: Usage) -> Quote:
    """For a model that is not listed. Tokens that the rate leaves out cost what plain ones do."""
    return _completed(rate, part, _given(rate))


def at_fallback(part: Usage) -> Quote:
    return Quote(at_rate(FALLBACK, part).prices | UNLISTED_AUDIO)


def with_listed_ratios(rate: Rate, part: Usage, model: "ModelInfo", at: datetime) -> Quote:
    """What the rate leaves out stands to its input or output price as it does in the list."""
    standard = catalog.prices(model, "", 0, at)
    if not (standard.get("input") and (rate.input or rate.output)):
        return at_rate(rate, part)
    standard, given = unit_prices.with_defaults(standard), _given(rate)
    prices = {kind: price for kind, price in standard.items() if kind in FEES}
    for kind in TOKEN_PRICES & standard.keys():
        if listed_plain := standard[plain_kind(kind)]:
            prices[kind] = given[plain_kind(kind)] * standard[kind] / listed_plain
    # The list's prices for a long prompt or another tier count only if the rate has none.
    length = 0 if rate.long_above else part.prompt_tokens
    tier = part.tier if _tier_factor(rate, part.tier) is None else ""
    served, note = unit_prices.in_tier(model, tier, length, at)
    prices = _in_step(prices | given, standard, unit_prices.with_defaults(served))
    quote = _completed(rate, part, prices)
    return replace(quote, note=f"{note} {quote.note}".strip())


def _given(rate: Rate) -> Prices:
    return {kind: price.scaleb(-6) for kind in _GIVEN if (price := getattr(rate, kind)) is not None}


def _in_step(prices: Prices, before: Prices, after: Prices) -> Prices:
    """Each token price changed as the list's does from `before` to `after`."""
    changed = dict(prices)
    for kind in TOKEN_PRICES & prices.keys():
        if listed := token_price(before, kind):
            changed[kind] = prices[kind] * token_price(after, kind) / listed
    return changed


def _completed(rate: Rate, part: Usage, prices: Prices) -> Quote:
    """With the rate's own long prices, tiers and fees."""
    if rate.long_above and part.prompt_tokens > rate.long_above:
        prices = _for_long_prompt(rate, prices)
    if (factor := _tier_factor(rate, part.tier)) is not None:
        prices = scaled(prices, factor)
    if not (rate.input or rate.output):
        prices |= dict.fromkeys(part.counts.keys() - TOKENS - FEES.keys(), Decimal(0))
    if rate.web_search is not None:
        prices["web_searches"] = prices["preview_searches"] = rate.web_search
    if rate.audio_minute is not None:
        prices["audio_seconds"] = rate.audio_minute / 60
    if rate.characters is not None:
        prices["input_characters"] = rate.characters.scaleb(-6)
    return unit_prices.with_fees(Quote(prices), part, part.model)


def _for_long_prompt(rate: Rate, prices: Prices) -> Prices:
    """The other kinds rise in step with plain input or output."""
    short = {"input": rate.input, "output": rate.output}
    long = {"input": rate.long_input, "output": rate.long_output}
    raised = dict(prices)
    for kind in TOKEN_PRICES & prices.keys():
        before, after = short[plain_kind(kind)], long[plain_kind(kind)]
        if after is not None and before:
            raised[kind] = prices[kind] * after / before
        elif after is not None and kind in long:
            raised[kind] = after.scaleb(-6)
    return raised


def _tier_factor(rate: Rate, tier: str) -> Decimal | None:
    if tier in STANDARD_TIERS:
        return None
    return rate.flex if tier in SLOW_TIERS else rate.priority
