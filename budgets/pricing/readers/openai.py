"""The tokens of Chat Completions, Responses and Embeddings, from OpenAI or any other provider."""

from functools import cache
from typing import TYPE_CHECKING, Any

from budgets.pricing.counts import Usage, from_totals
from budgets.pricing.readers import gemini, hosted_tools, listed, unknown
from budgets.pricing.readers.fields import count, get, items, label
from budgets.rules.errors import Invalid

if TYPE_CHECKING:
    from genai_prices.types import Provider

# Where other providers put their cache counts: Mistral, DeepSeek, Kimi, and proxies for Claude.
_OTHER_CACHE_READS = (
    *("num_cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"),
    "cache_read_input_tokens",
)
_OTHER_CACHE_WRITES = ("cache_creation_input_tokens",)
_INPUT_DETAILS = (
    *("cached_tokens", "cache_write_tokens", "cache_write_tokens_details.ttl_12h_tokens"),
    "cache_write_tokens_details.ttl_30m_tokens",
    *("text_tokens", "audio_tokens", "image_tokens", "video_tokens"),
)
_OUTPUT_DETAILS = (
    *("reasoning_tokens", "accepted_prediction_tokens", "rejected_prediction_tokens"),
    *("text_tokens", "audio_tokens", "image_tokens"),
)
# These only divide up what the totals hold.
_BREAKDOWNS = ("prompt_cache_miss_tokens", "attribution", "context_details")


def of_chunk(event: object) -> Any:
    """The usage in a Chat answer or one chunk of it. Kimi and Groq have places of their own."""
    if not isinstance(event, dict):
        return None
    if usage := event.get("usage"):
        return usage
    for choice in reversed(items(event, "choices")):
        if usage := get(choice, "usage"):
            return usage
    return get(event.get("x_groq"), "usage")


def chat(seller: "Provider | None", response: object) -> list[Usage]:
    added = listed.additions(seller, ("chat", "default"), response)
    main = _tokens(response, of_chunk(response), "prompt_tokens", "completion_tokens", added)
    if "-search-" in main.model and "web_searches" not in main.counts:
        main.counts["web_searches"] = 1
        main = main.with_note("A search model does not report its searches, so one was charged.")
    return [main]


def responses(seller: "Provider | None", response: object) -> list[Usage]:
    added = listed.additions(seller, ("responses", "default"), response)
    added.known.update(hosted_tools.USAGE_FIELDS)
    main = _tokens(response, get(response, "usage"), "input_tokens", "output_tokens", added)
    return hosted_tools.added_to(main, response)


def _tokens(
    response: object, usage: object, input_name: str, output_name: str, added: listed.Reading
) -> Usage:
    given, made = get(usage, f"{input_name}_details"), get(usage, f"{output_name}_details")
    prompt = count(usage, input_name)
    reads = [count(given, "cached_tokens"), *(count(usage, name) for name in _OTHER_CACHE_READS)]
    writes = [count(given, "cache_write_tokens"), *(count(usage, n) for n in _OTHER_CACHE_WRITES)]
    if max(reads[0], writes[0]) > prompt:
        raise Invalid(f"has more cached tokens than {input_name}, which includes them")
    kept_long = min(max(writes), count(given, "cache_write_tokens_details", "ttl_12h_tokens"))
    totals = {
        "input": prompt,
        "cache_read": max(reads),
        "cache_write": max(writes),
        "cache_write_1h": kept_long,
        "input_audio": count(given, "audio_tokens"),
        "input_image": count(given, "image_tokens"),
        "input_video": count(given, "video_tokens"),
        # Some compatible providers count reasoning in the total alone.
        "output": max(count(usage, output_name), count(usage, "total_tokens") - prompt),
        "output_audio": count(made, "audio_tokens"),
        "output_image": count(made, "image_tokens"),
    }
    totals = listed.highest(totals, added.totals)
    main = Usage(
        label(response, "model"),
        from_totals(totals),
        label(response, "service_tier") or gemini.tier_of(usage),
        note=unknown.note(usage, _known(input_name, output_name) | added.known),
        reasoning_tokens=added.reasoning_tokens,
    )
    if kept_long:
        main = main.with_note("12-hour cache writes have no listed price.")
    if totals["cache_read"] + totals["cache_write"] > totals["input"]:
        main = main.with_note("Its cache counts overlap, so writes were charged before reads.")
    return main


@cache
def _known(input_name: str, output_name: str) -> frozenset[str]:
    details = [f"{input_name}_details.{name}" for name in _INPUT_DETAILS]
    details += [f"{output_name}_details.{name}" for name in _OUTPUT_DETAILS]
    others = *_OTHER_CACHE_READS, *_OTHER_CACHE_WRITES, *_BREAKDOWNS
    return frozenset([input_name, output_name, *details, *others])
