"""The price of one of each kind, from an owner's rate or a listed model, and their sum."""

from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Self

from budgets.pricing import catalog
from budgets.pricing.catalog import Prices
from budgets.pricing.counts import INPUTS, TOKENS, Usage
from budgets.rules.rates import Rate

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

FALLBACK = Rate(
    input=30, output=180, cache_read=3, cache_write="37.5", cache_write_1h=60, priority=2
)
# Published fees, for models whose listing leaves them out.
FEES = {
    "web_searches": Decimal("0.01"),
    "preview_searches": Decimal("0.025"),
    "storage_searches": Decimal("0.0025"),
    "container_gb": Decimal("0.03"),
}
SEARCH_FEES_BY_MAKER = {"x-ai": Decimal("0.005"), "google": Decimal("0.014")}
# High guesses, for what has no price.
UNLISTED_AUDIO = {"input_audio": Decimal("40e-6"), "output_audio": Decimal("80e-6")}
UNLISTED_MEASURES = {"audio_seconds": Decimal("0.001"), "input_characters": Decimal("100e-6")}
UNLISTED_OTHER = Decimal("0.01")
REGIONAL = Decimal("1.1")
# The last three are capacity that was paid for in advance. It counts at the standard price.
STANDARD_TIERS = (
    *("", "auto", "default", "standard", "scale", "on_demand"),
    *("provisioned", "provisioned_throughput", "reserved"),
)
SLOW_TIERS = ("flex", "batch")


@dataclass(frozen=True, slots=True)
class Quote:
    """The prices for one part of a call."""

    prices: Prices
    # Why they are only an estimate.
    note: str = ""
    # These are explained on `Cost`.
    guessed_model: str = ""
    priced_as: str = ""

    def scaled(self, factor: Decimal) -> Self:
        return replace(self, prices=_scaled(self.prices, factor))

    def total(self, part: Usage, at_worst: bool) -> Decimal:
        prices = _scaled(self.prices, REGIONAL) if part.regional else self.prices
        total = prices.get("requests", Decimal(0))
        for kind, count in part.counts.items():
            if count and kind in TOKENS:
                plain = prices["input" if kind in INPUTS else "output"]
                price = _token_price(prices, kind, plain)
                total += count * (max(price, plain) if at_worst else price)
            elif count:
                total += count * prices[kind]
        if "output_reasoning" in prices:
            reasoning = min(part.reasoning_tokens, part.counts.get("output", 0))
            total += reasoning * (prices["output_reasoning"] - prices["output"])
        return total


def at_rate(rate: Rate, part: Usage) -> Quote:
    prices = {
        kind: price
        for kind in ("input", "output", "cache_read", "cache_write", "cache_write_1h")
        if (price := getattr(rate, kind)) is not None
    }
    if rate.long_above and part.input_tokens > rate.long_above:
        if rate.long_input is not None:
            prices = _scaled(prices, rate.long_input / rate.input) if rate.input else prices
            prices["input"] = rate.long_input
        prices["output"] = rate.output if rate.long_output is None else rate.long_output
    prices = _scaled(prices, _tier_factor(rate, part.tier).scaleb(-6))
    if not (rate.input or rate.output):
        prices |= dict.fromkeys(part.counts.keys() - TOKENS - FEES.keys(), Decimal(0))
    if rate.web_search is not None:
        prices["web_searches"] = prices["preview_searches"] = rate.web_search
    if rate.audio_minute is not None:
        prices["audio_seconds"] = rate.audio_minute / 60
    if rate.characters is not None:
        prices["input_characters"] = rate.characters.scaleb(-6)
    return _with_fees(Quote(prices), part, part.model)


def at_fallback(part: Usage) -> Quote:
    return Quote(at_rate(FALLBACK, part).prices | UNLISTED_AUDIO)


def at_list_price(model: "ModelInfo | None", part: Usage, at: datetime) -> Quote | None:
    """None if the model's listing has no price for this work."""
    if model is None:
        return None
    prices, note = catalog.prices(model, "", part.input_tokens, at), ""
    # Speech, transcription and reading documents may be billed by another measure than tokens.
    is_measured = any(kind in prices for kind in part.counts.keys() - TOKENS - FEES.keys())
    if "input" not in prices and not is_measured:
        return None
    if part.tier not in STANDARD_TIERS:
        standard, prices = prices, catalog.prices(model, part.tier, part.input_tokens, at)
        if prices == standard:
            note = f"The {part.tier} tier of {model.id} has no listed price."
            prices = _scaled(prices, _unlisted_tier_factor(model.id, part.tier))
    # Gemini bills audio as text unless it lists a price, and a speech model's output is audio.
    if not ("gemini" in model.id or "-tts" in model.id or is_measured):
        for kind, price in UNLISTED_AUDIO.items():
            if part.counts.get(kind) and kind not in prices:
                prices[kind], note = price, f"Audio on {model.id} has no listed price."
    prices.setdefault("input", Decimal(0))
    prices.setdefault("cache_write_1h", prices["input"] * 2)
    prices.setdefault("output", prices.get("output_image", prices["input"]))
    return _with_fees(Quote(prices, note), part, model.id)


def _with_fees(quote: Quote, part: Usage, model: str) -> Quote:
    """Gives a price to everything but tokens that the part counts."""
    prices, note = quote.prices, quote.note
    for kind, count in part.counts.items():
        if not count or kind in TOKENS or kind in prices:
            continue
        if kind == "web_searches":
            prices[kind] = SEARCH_FEES_BY_MAKER.get(catalog.maker_of(model), FEES[kind])
        elif kind in FEES:
            prices[kind] = FEES[kind]
        else:
            prices[kind] = UNLISTED_MEASURES.get(kind, UNLISTED_OTHER)
            note = f"{note} No price is known for its {kind.replace('_', ' ')}.".strip()
    return Quote(prices, note)


def _unlisted_tier_factor(model: str, tier: str) -> Decimal:
    """Errs high, except that Google charges half for every slow tier that it lists."""
    if tier not in SLOW_TIERS:
        return Decimal(2)
    return Decimal("0.5") if "gemini" in model else Decimal(1)


def _tier_factor(rate: Rate, tier: str) -> Decimal:
    if tier in STANDARD_TIERS:
        return Decimal(1)
    factor = rate.flex if tier in SLOW_TIERS else rate.priority
    return Decimal(1) if factor is None else factor


def _token_price(prices: Prices, kind: str, plain: Decimal) -> Decimal:
    if kind in prices:
        return prices[kind]
    # Cached audio, images and video cost what other cache reads do, or else what they do uncached.
    medium = kind.removeprefix("cache_").removesuffix("_read")
    if medium in ("audio", "image", "video"):
        return prices.get("cache_read", prices.get(f"input_{medium}", plain))
    return plain


def _scaled(prices: Prices, factor: Decimal) -> Prices:
    """Factors are on tokens, not on fees."""
    return {kind: price * factor if kind in TOKENS else price for kind, price in prices.items()}
