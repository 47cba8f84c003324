"""The options that Chat Completions and Responses share."""

from typing import Any

from budgets.pricing.usage import get, items
from spendgate.gateway.bodies import Cap, Label
from spendgate.gateway.dialects import shared
from spendgate.gateway.reservation import DEFAULT_OUTPUT, SEARCH_RESULT, WorstCase

# xAI's caps limit only the visible answer.
_REASONS_BEYOND_CAP = ("x-ai",)
# One search at OpenRouter costs about two of the usual fees.
_OPENROUTER_SEARCH_FEES = 2


class GenerationFields(shared.ModelFields):
    service_tier: Label | None = None
    max_tool_calls: Cap | None = None


def start_worst_case(content: dict[str, Any], fields: GenerationFields, seller: str) -> WorstCase:
    worst = shared.start_worst_case(content, fields, fields.service_tier)
    # OpenAI writes to its cache without being asked.
    is_kept_long = get(content, "prompt_cache_options", "ttl") == "12h"
    worst.input_kind = "cache_write_1h" if is_kept_long else "cache_write"
    if "audio" in items(content, "modalities"):
        worst.output_kind = "output_audio"
    if "-search-" in worst.model:
        worst.add_extra("web_searches", 1)
    plugins = [get(plugin, "id") for plugin in items(content, "plugins")]
    if worst.model.endswith(":online") or "web" in plugins:
        # OpenRouter searches before the model answers, even if the model is free.
        worst.add_extra("web_searches", _OPENROUTER_SEARCH_FEES)
        worst.input += SEARCH_RESULT
    if seller in _REASONS_BEYOND_CAP:
        worst.beyond_cap = DEFAULT_OUTPUT
    return worst
