"""The options that Chat Completions and Responses share."""

from typing import Any

from budgets.pricing.usage import get, items, label
from budgets.rules.models import model_name
from spendgate.gateway.apis.shared import request as shared
from spendgate.gateway.bound.worst_case import LONGEST_ANSWER, SEARCH_RESULT, WorstCase
from spendgate.gateway.read.fields import Cap, Label

# xAI's caps limit only the visible answer.
_REASONS_BEYOND_CAP = ("x-ai",)
# The few models that write more than the usual longest answer, by a part of their names.
_LONGER_ANSWERS = {"gpt-5-pro": 272_000, "deepseek": 384_000}
# OpenAI refuses a larger cap for these, which would cost a second request.
_SHORTER_ANSWERS = {
    **dict.fromkeys(("gpt-3.5-turbo", "gpt-4-turbo"), 4096),
    **dict.fromkeys(("gpt-4o", "gpt-4o-mini", "chatgpt-4o", "gpt-5-chat"), 16_384),
    **dict.fromkeys(("gpt-4.1", "gpt-4.1-mini", "gpt-4.1-nano"), 32_768),
    **dict.fromkeys(("o1", "o1-pro", "o3", "o3-mini", "o3-pro", "o4-mini"), 100_000),
}
# One search at OpenRouter costs about two of the usual fees.
_OPENROUTER_SEARCH_FEES = 2


class GenerationFields(shared.ModelFields):
    service_tier: Label | None = None
    max_tool_calls: Cap | None = None
    reasoning: dict[str, Any] | None = None


def start_worst_case(content: dict[str, Any], given: GenerationFields, seller: str) -> WorstCase:
    worst = shared.start_worst_case(content, given, given.service_tier)
    if seller in ("openai", "azure") and not worst.names_tier:
        # A project or a deployment can be set to it.
        worst.open_tier = "priority"
    # OpenAI writes to its cache without being asked.
    is_kept_long = get(content, "prompt_cache_options", "ttl") == "12h"
    worst.input_kind = "cache_write_1h" if is_kept_long else "cache_write"
    if "audio" in items(content, "modalities"):
        worst.output_kind = "output_audio"
    longer = (tokens for name, tokens in _LONGER_ANSWERS.items() if name in worst.model)
    worst.longest_answer = next(longer, LONGEST_ANSWER)
    if seller == "openai":
        worst.published_answer = _SHORTER_ANSWERS.get(model_name(worst.model), 0)
    if seller in _REASONS_BEYOND_CAP and "non-reasoning" not in worst.model:
        worst.beyond_cap = LONGEST_ANSWER

    if label(given.reasoning, "mode") not in ("", "standard"):
        worst.unbounded = "reasoning.mode", 'Use "standard"'
    if content.get("multi_agent") and get(content, "multi_agent", "enabled") is not False:
        worst.unbounded = "multi_agent", "Leave it out"
    if not worst.model:
        worst.unbounded = "prompt", "Name the model in the request too"
    return worst


def add_search(worst: WorstCase, content: dict[str, Any]) -> int:
    """For a search that comes before the model answers. Returns the tokens that it can add."""
    plugins = [get(plugin, "id") for plugin in items(content, "plugins")]
    if worst.model.endswith(":online") or "web" in plugins:
        # OpenRouter charges for it even if the model is free.
        worst.extras["web_searches"] += _OPENROUTER_SEARCH_FEES
    elif "-search-" in worst.model or "web_search_options" in content:
        worst.extras["web_searches"] += 1
    else:
        return 0
    return SEARCH_RESULT
