"""The options that Chat Completions and Responses share."""

from typing import Any

from budgets.pricing.usage import get, items
from spendgate.gateway.bodies import Cap, Label
from spendgate.gateway.dialects import shared
from spendgate.gateway.reservation import WorstCase


class GenerationFields(shared.ModelFields):
    service_tier: Label | None = None
    max_tool_calls: Cap | None = None


def worst_case(content: dict[str, Any], fields: GenerationFields, cap: int | None) -> WorstCase:
    worst = shared.start_worst_case(content, fields, fields.service_tier)
    worst.cap = cap
    # OpenAI writes to its cache without being asked.
    is_kept_long = get(content, "prompt_cache_options", "ttl") == "12h"
    worst.input_kind = "cache_write_1h" if is_kept_long else "cache_write"
    if "audio" in items(content, "modalities"):
        worst.output_kind = "output_audio"
    if "-search-" in worst.model:
        worst.add_fee("web_searches", 1)
    shared.add_request(worst, content, fields.max_tool_calls)
    return worst
