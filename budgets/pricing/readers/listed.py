"""Reads usage by the rules that the price list has for each provider.

New rules come with new prices, so a field that genai-prices learns needs no change here.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from budgets.pricing.counts import TOKENS, Usage, from_totals
from budgets.pricing.readers import unknown
from budgets.pricing.readers.fields import count, get, label, seconds
from budgets.rules.errors import Invalid

if TYPE_CHECKING:
    from genai_prices.types import ExtractPath, Provider, UsageExtractor

# Counts that repeat others. Cohere bills `billed_units`, and reports what the model saw beside it.
_REPEATS = {
    "aws": ("cacheReadInputTokenCount", "cacheWriteInputTokenCount"),
    "cohere": ("tokens", "cached_tokens"),
}


@dataclass
class Reading:
    """What the price list's rules found in a response."""

    model: str = ""
    # By kind. They overlap, as `from_totals` expects.
    totals: dict[str, int] = field(default_factory=dict)
    reasoning_tokens: int = 0
    # The paths in the usage that the rules cover.
    known: set[str] = field(default_factory=set)


def read(seller: "Provider", response: object) -> Usage:
    """For a shape of the provider's own, such as Gemini's, Bedrock's or Cohere's."""
    for extractor in seller.extractors or ():
        if reading := _apply(extractor, response):
            known = {*reading.known, *_REPEATS.get(seller.id, ())}
            return Usage(
                reading.model,
                from_totals(reading.totals),
                _bedrock_tier(response),
                note=unknown.note(get(response, *_names(extractor.root)), known),
                reasoning_tokens=reading.reasoning_tokens,
            )
    raise Invalid(f"has no usage in the shape of {seller.name}")


def additions(seller: "Provider | None", flavors: Collection[str], response: object) -> Reading:
    """For a provider that uses OpenAI's shape, and may put counts of its own in it."""
    found = Reading()
    if seller is None or seller.id == "openai":
        return found
    for extractor in seller.extractors or ():
        if extractor.api_flavor in flavors and (reading := _apply(extractor, response)):
            found.totals = highest(found.totals, reading.totals)
            found.reasoning_tokens = max(found.reasoning_tokens, reading.reasoning_tokens)
            found.known |= reading.known
    return found


def highest(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    """Of two readings of one response, the lower count is the one that missed a field."""
    return {kind: max(one.get(kind, 0), other.get(kind, 0)) for kind in one | other}


def _apply(extractor: "UsageExtractor", response: object) -> Reading | None:
    try:
        model, used = extractor.extract(response)
    except (ValueError, TypeError, AttributeError):
        return None
    values, totals = vars(used), {}
    for name in values:
        kind = name.removesuffix("_tokens")
        if kind.endswith("seconds"):
            totals["audio_seconds"] = seconds(values, name)
        # Other tokens, such as those of text or of tools, cost what their total does.
        elif kind in TOKENS or kind == name:
            totals[kind] = count(values, name)
    known = {".".join(_names(mapping.path)) for mapping in extractor.mappings}
    return Reading(label(model), totals, count(values, "output_reasoning_tokens"), known)


def _bedrock_tier(response: object) -> str:
    """Bedrock's is the only one of these shapes that names a tier beside its usage."""
    if get(response, "performanceConfig", "latency") == "optimized":
        return "optimized"
    return label(response, "serviceTier", "type")


def _names(path: "ExtractPath") -> list[str]:
    return [path] if isinstance(path, str) else [step for step in path if isinstance(step, str)]
