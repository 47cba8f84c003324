"""Gemini's own shape. The price list reads its tokens, and this adds the tier and the searches."""

import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from budgets.pricing.counts import Usage
from budgets.pricing.readers import listed
from budgets.pricing.readers.fields import get, items, label

if TYPE_CHECKING:
    from genai_prices.types import Provider

_CHARGED_PER_PROMPT = re.compile(r"gemini-[12]\b")


def is_answer(response: object) -> bool:
    return get(response, "usageMetadata") is not None


def read(google: "Provider", response: object) -> Usage:
    main = replace(listed.read(google, response), tier=tier_of(get(response, "usageMetadata")))
    grounds = [get(candidate, "groundingMetadata") for candidate in items(response, "candidates")]
    lists = ("webSearchQueries", "imageSearchQueries")
    if queries := sum(len(items(ground, name)) for ground in grounds for name in lists):
        main.counts.update(grounding(main.model, queries))
        main = main.with_note("Its searches were charged, though a free allowance may cover them.")
    chunks = (chunk for ground in grounds for chunk in items(ground, "groundingChunks"))
    if any(get(chunk, "maps") is not None for chunk in chunks):
        main = main.with_note("Grounding with Google Maps was not priced.")
    return main


def grounding(model: str, queries: int) -> dict[str, int]:
    """The searches that Google bills. Before Gemini 3, all those of a prompt count as one."""
    return {"web_searches": min(queries, 1) if _CHARGED_PER_PROMPT.search(model) else queries}


def tier_of(usage: object) -> str:
    """The Gemini API has one place for it, and Vertex AI one in each shape that it answers in."""
    for path in (["serviceTier"], ["trafficType"], ["extra_properties", "google", "traffic_type"]):
        tier = label(usage, *path).lower().removeprefix("service_tier_").removeprefix("on_demand_")
        if tier not in ("", "standard") and not tier.endswith("unspecified"):
            return tier
    return ""
