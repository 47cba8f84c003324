"""Anthropic's Messages, whose input count leaves out the cache."""

from msgspec.structs import replace

from budgets.pricing.counts import Usage
from budgets.pricing.readers import unknown
from budgets.pricing.readers.fields import count, get, items, label
from budgets.rules.errors import Invalid

MAX_ITERATIONS = 1000
# A refusal that comes before any output is not billed in these categories, or with none.
UNBILLED_CATEGORIES = (None, "cyber", "cryptanalysis", "general_harms")

_ANYWHERE = ("", "global", "not_available")
_COUNTS = (
    *("input_tokens", "output_tokens", "output_tokens_details.thinking_tokens"),
    *("cache_read_input_tokens", "cache_creation_input_tokens"),
    *("cache_creation.ephemeral_5m_input_tokens", "cache_creation.ephemeral_1h_input_tokens"),
)
_KNOWN = {
    *_COUNTS,
    *(f"iterations.{path}" for path in _COUNTS),
    # A fetch has no fee.
    *("server_tool_use.web_search_requests", "server_tool_use.web_fetch_requests"),
}


def read(response: object) -> list[Usage]:
    usage, model = get(response, "usage"), label(response, "model")
    iterations = items(usage, "iterations")
    if len(iterations) > MAX_ITERATIONS:
        raise Invalid(f"can hold at most {MAX_ITERATIONS:,} iterations")
    region = label(usage, "inference_geo")
    tier = "batch" if get(usage, "service_tier") == "batch" else label(usage, "speed")
    main = Usage(model, _counts(usage), tier, region not in _ANYWHERE)
    if any(get(entry, "type") == "fallback_message" for entry in iterations):
        # The totals cannot be priced as one model, so each attempt is a part.
        others = _attempts(response, main, iterations)
        note = "Attempts that a model declined were charged too, unless known to be free."
        main = replace(main, counts={}, note=note, is_fallback=True)
    else:
        # The totals hold the messages, but not compaction or advisors.
        others = [_part(main, entry) for entry in iterations if get(entry, "type") != "message"]
        main = replace(main, is_unbilled=_is_unbilled_refusal(response))
    main.counts["web_searches"] = count(usage, "server_tool_use", "web_search_requests")
    if main.regional and region != "us":
        main = main.with_note(f"The region {region} was priced as the US is.")
    return [main.with_note(unknown.note(usage, _KNOWN)), *others]


def _attempts(response: object, main: Usage, iterations: list[object]) -> list[Usage]:
    declined_for_free = {
        label(block, "from", "model")
        for block in items(response, "content")
        if get(block, "type") == "fallback"
        and get(block, "trigger", "type") == "refusal"
        and get(block, "trigger", "category") in UNBILLED_CATEGORIES
    }
    first = iterations[0]
    first_choice = label(first, "model") if get(first, "type") != "fallback_message" else ""
    return [
        replace(
            part,
            is_fallback=part.model != first_choice,
            is_unbilled=part.model in declined_for_free and not part.output_tokens,
        )
        for part in (_part(main, entry) for entry in iterations)
    ]


def _part(main: Usage, entry: object) -> Usage:
    model = label(entry, "model") or main.model
    shares_tier = model == main.model or main.tier == "batch"
    return Usage(model, _counts(entry), main.tier if shares_tier else "", main.regional)


def _is_unbilled_refusal(response: object) -> bool:
    details = get(response, "stop_details")
    # With no details, the category is not known, and it may be one that is billed.
    if get(response, "stop_reason") != "refusal" or not isinstance(details, dict):
        return False
    content = get(response, "content")
    has_output = count(response, "usage", "output_tokens") if content is None else content
    return not has_output and details.get("category") in UNBILLED_CATEGORIES


def _counts(usage: object) -> dict[str, int]:
    hour = count(usage, "cache_creation", "ephemeral_1h_input_tokens")
    short = count(usage, "cache_creation", "ephemeral_5m_input_tokens")
    return {
        "input": count(usage, "input_tokens"),
        "cache_read": count(usage, "cache_read_input_tokens"),
        "cache_write": max(short, count(usage, "cache_creation_input_tokens") - hour),
        "cache_write_1h": hour,
        "output": count(usage, "output_tokens"),
    }
