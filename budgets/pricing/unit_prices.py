"""The price of one of each kind, for a listed model, and what a part comes to at such prices."""

from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Self

from msgspec import Struct
from msgspec.structs import replace

from budgets.pricing import catalog
from budgets.pricing.catalog import Prices
from budgets.pricing.counts import INPUTS, TOKENS, Usage
from budgets.rules.rates import Rate

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

TOKEN_PRICES = TOKENS | {"output_reasoning"}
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
# OpenAI's factors for background calls that may take long, which the list leaves out.
COMPLETION_WINDOWS = {"2h": Decimal("0.7"), "8h": Decimal("0.6")}


class Quote(Struct, frozen=True):
    """The prices for one part of a call."""

    prices: Prices
    # Why they are only an estimate.
    note: str = ""
    # These are explained on `Cost`.
    guessed_model: str = ""
    priced_as: str = ""
    # The owner's rate that they come from, if any.
    rate: Rate | None = None

    def scaled(self, factor: Decimal) -> Self:
        return replace(self, prices=scaled(self.prices, factor))

    def total(self, part: Usage, *, at_worst: bool = False) -> Decimal:
        prices = scaled(self.prices, REGIONAL) if part.regional else self.prices
        if factor := COMPLETION_WINDOWS.get(part.completion_window):
            prices = scaled(prices, factor)
        price_of = _dearest_token_price if at_worst else token_price
        total = prices.get("requests", Decimal(0)) * part.requests
        for kind, count in part.counts.items():
            if count:
                total += count * (price_of(prices, kind) if kind in TOKENS else prices[kind])
        if "output_reasoning" in prices and not at_worst:
            reasoning = min(part.reasoning_tokens, part.counts.get("output", 0))
            total += reasoning * (prices["output_reasoning"] - prices["output"])
        return total


def at_list_price(model: "ModelInfo | None", part: Usage, at: datetime) -> Quote | None:
    """None if the model's listing has no price for this work."""
    if model is None:
        return None
    prices, note = in_tier(model, part.tier, part.prompt_tokens, at)
    # Speech, transcription and reading documents may be billed by another measure than tokens.
    is_measured = any(kind in prices for kind in part.counts.keys() - TOKENS - FEES.keys())
    if "input" not in prices and not is_measured:
        return None
    # Gemini bills audio as text unless it lists a price, and a speech model's output is audio.
    if not ("gemini" in model.id or "-tts" in model.id or is_measured):
        for kind, price in UNLISTED_AUDIO.items():
            if part.counts.get(kind) and kind not in prices:
                prices[kind], note = price, f"Audio on {model.id} has no listed price."
    return with_fees(Quote(with_defaults(prices), note), part, model.id)


def in_tier(model: "ModelInfo", tier: str, prompt_tokens: int, at: datetime) -> tuple[Prices, str]:
    """The list's prices, and a note if they had to be guessed for this tier."""
    standard = catalog.prices(model, "", prompt_tokens, at)
    if tier in STANDARD_TIERS:
        return standard, ""
    if (prices := catalog.prices(model, tier, prompt_tokens, at)) != standard:
        return prices, ""
    note = f"The {tier} tier of {model.id} has no listed price."
    return scaled(standard, _unlisted_tier_factor(model.id, tier)), note


def with_defaults(listed: Prices) -> Prices:
    plain = listed.get("input", Decimal(0))
    output = listed.get("output_image", plain)
    return {"input": plain, "cache_write_1h": plain * 2, "output": output, **listed}


def with_fees(quote: Quote, part: Usage, model: str) -> Quote:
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
    """Errs high, but for the slow tiers that a maker sells at half price for every model."""
    if tier not in SLOW_TIERS:
        return Decimal(2)
    is_half_price_batch = tier == "batch" and any(
        catalog.find(maker, model) for maker in ("openai", "anthropic")
    )
    return Decimal("0.5") if is_half_price_batch or "gemini" in model else Decimal(1)


def plain_kind(kind: str) -> str:
    return "input" if kind in INPUTS else "output"


def token_price(prices: Prices, kind: str) -> Decimal:
    if kind in prices:
        return prices[kind]
    plain = prices[plain_kind(kind)]
    # Cached audio, images and video cost what other cache reads do, or else what they do uncached.
    medium = kind.removeprefix("cache_").removesuffix("_read")
    if medium in ("audio", "image", "video"):
        return prices.get("cache_read", prices.get(f"input_{medium}", plain))
    return plain


def _dearest_token_price(prices: Prices, kind: str) -> Decimal:
    """Until a call ends, nobody knows what the cache will hold, or how much will be reasoning."""
    own = token_price(prices, kind)
    if kind not in INPUTS:
        return max(own, prices["output"], prices.get("output_reasoning", own))
    shorter_write = prices.get("cache_write", own) if kind == "cache_write_1h" else own
    return max(own, prices["input"], prices.get("cache_read", own), shorter_write)


def scaled(prices: Prices, factor: Decimal) -> Prices:
    """Factors are on tokens, not on fees."""
    return prices | {kind: prices[kind] * factor for kind in TOKEN_PRICES & prices.keys()}
