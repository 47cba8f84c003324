"""List prices, from the data that comes with genai-prices. Nothing is fetched."""

import re
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from budgets.pricing import usage
from budgets.pricing.usage import Usage
from budgets.rules.errors import Invalid

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# Dollars for one of each kind that a Usage counts.
Prices = dict[str, Decimal]

_PER = {"mtok": -6, "kcount": -3}


@cache
def providers() -> "list[Provider]":
    """The first call takes up to a second, so make it outside the event loop and the lock."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot().providers


def provider_at(url: str) -> str:
    return next((p.id for p in providers() if re.match(p.api_pattern, url)), "")


def maker_of(model: str) -> str:
    return next((p.id for p in providers() if p.model_match and p.model_match.is_match(model)), "")


# The library's own caches keep every name that they are asked for.
@lru_cache(maxsize=1024)
def find(provider: str, model: str) -> "ModelInfo | None":
    seller = _provider(provider)
    return seller.find_model(model, all_providers=providers()) if seller and model else None


def prices(model: "ModelInfo", tier: str, prompt_tokens: int, at: datetime) -> Prices:
    listed = model.get_prices(at, {"service_tier": tier, "speed": tier} if tier else None)
    found = {}
    for name, price in vars(listed).items():
        kind, _, per = name.rpartition("_")
        if price is None or per not in _PER:
            continue
        if not isinstance(price, Decimal):
            passed = [step.price for step in price.tiers if prompt_tokens > step.start]
            price = passed[-1] if passed else price.base
        found[kind] = price.scaleb(_PER[per])
    return found


def read(provider: str, response: object) -> list[Usage]:
    """The usage in a response. Shapes other than OpenAI's and Anthropic's are the library's."""
    seller = _provider(provider)
    is_common = any(usage.get(response, "usage", n) for n in ("prompt_tokens", "input_tokens"))
    if is_common or seller is None or seller.id in ("openai", "anthropic"):
        return usage.read(response)
    try:
        model, used = seller.extract_usage(response)
    except (ValueError, TypeError, AttributeError):
        raise Invalid(f"has no usage in the shape of {seller.name}") from None

    def tokens(kind: str) -> int:
        return usage.count(vars(used), f"{kind}_tokens")

    counts: dict[str, int] = {}
    for kinds in (usage.INPUTS, usage.OUTPUTS):
        parts = {kind: tokens(kind) for kind in kinds[1:] if kind != "cache_write_1h"}
        counts |= usage.split(kinds, tokens(kinds[0]), **parts)
    if not any(counts.values()):
        raise Invalid("counts no tokens, so it cannot be priced. Send usage.usd")
    return [Usage(usage.label({"model": model}, "model"), counts)]


def _provider(name: str) -> "Provider | None":
    from genai_prices.data_snapshot import find_provider_by_id

    return find_provider_by_id(providers(), name)
