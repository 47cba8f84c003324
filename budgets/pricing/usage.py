"""Reads what was used from a provider's response, by choosing the reader for its shape."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from budgets.pricing.counts import INPUTS, OUTPUTS, Usage, check_reachable
from budgets.pricing.images import IMAGE_MODEL, image_tokens
from budgets.pricing.readers import anthropic, bills, gemini, listed, media, openai
from budgets.pricing.readers.fields import MAX_COUNT, MAX_MODEL, count, get, items, label
from budgets.pricing.readers.gemini import grounding
from budgets.pricing.readers.hosted_tools import gigabytes_of, search_kind
from budgets.pricing.readers.openai import of_chunk
from budgets.rules.errors import Invalid

if TYPE_CHECKING:
    from genai_prices.types import Provider

# Code outside this folder takes these from here, and knows nothing of the readers.
__all__ = [
    "IMAGE_MODEL",
    "INPUTS",
    "MAX_COUNT",
    "MAX_MODEL",
    "OUTPUTS",
    "Usage",
    "get",
    "gigabytes_of",
    "grounding",
    "image_tokens",
    "is_empty",
    "items",
    "label",
    "of_chunk",
    "read",
    "search_kind",
]


def read(response: object, seller: "Provider | None" = None) -> list[Usage]:
    """The parts of a response, the main one first. `seller` is its provider in the price list."""
    provider_id = seller.id if seller else ""
    bill = bills.read(provider_id, of_chunk(response))
    try:
        main, *others = _parts(response, seller)
        check_reachable([main, *others])
    except Invalid:
        if bill is None:
            raise
        main, others = Usage(label(response, "model"), {}), []
    parts = [main if bill is None else replace(main, bill=bill), *others]
    # From these two, zeros are believed. Others send zeros when they do not count.
    if is_empty(parts) and provider_id not in ("", "openai", "anthropic"):
        raise Invalid("counts no tokens, so it cannot be priced. Send usage.usd")
    return parts


def is_empty(parts: list[Usage]) -> bool:
    return parts[0].bill is None and not any(any(part.counts.values()) for part in parts)


def _parts(response: object, seller: "Provider | None") -> list[Usage]:
    usage = of_chunk(response)
    if get(usage, "prompt_tokens") is not None:
        return openai.chat(seller, response)
    if seller and gemini.is_answer(response):
        return [gemini.read(seller, response)]
    if parts := media.read(seller.id if seller else "", response):
        return parts
    if get(usage, "input_tokens") is not None:
        if get(response, "object") == "response" or get(usage, "input_tokens_details"):
            return openai.responses(seller, response)
        return anthropic.read(response)
    if get(response, "object") == "list" and get(usage, "total_tokens") is not None:
        # Some providers give only a total for embeddings.
        return [Usage(label(response, "model"), {"input": count(usage, "total_tokens")})]
    if seller is None or seller.id in ("openai", "anthropic"):
        raise Invalid("has no usage with prompt_tokens or input_tokens")
    return [listed.read(seller, response)]
