"""Small answers in the shapes of the providers, and what they cost."""

from datetime import UTC, datetime

from budgets.pricing import catalog
from budgets.pricing.prices import PriceList
from budgets.rules.amounts import to_text
from tests.spendgate.gateway.calls import RATE

AT = datetime(2026, 12, 25, tzinfo=UTC)


def cost(response, provider="openai", asked="", call=None, **rates):
    """`call` has more of PriceList's fields."""
    prices = PriceList({"test": RATE, **rates}, provider, AT, asked, **call or {})
    return prices.cost(catalog.read(prices.listed_as or provider, response))


def price(response, provider="openai", **options):
    """Marked with "~" if it is an estimate."""
    found = cost(response, provider, **options)
    return "~" * found.estimate + to_text(found.price)


def chat(model, given, made, tier=None, made_details=None, **details):
    usage = {"prompt_tokens": given, "completion_tokens": made, "prompt_tokens_details": details}
    usage["completion_tokens_details"] = made_details
    return {"model": model, "service_tier": tier, "usage": usage}


def response(model, given, made, details=None, **fields):
    usage = {"input_tokens": given, "output_tokens": made, "input_tokens_details": details}
    return {"object": "response", "model": model, "usage": usage, **fields}


def tokens(given, made, read=None, short=0, hour=0, **more):
    split = {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": hour}
    cache = {"cache_read_input_tokens": read, "cache_creation_input_tokens": short + hour}
    return {"input_tokens": given, "output_tokens": made, "cache_creation": split, **cache, **more}


def message(model, *counts, searches=0, **more):
    usage = tokens(*counts, server_tool_use={"web_search_requests": searches}, **more)
    return {"type": "message", "model": model, "usage": usage}


def with_usage(answer, **more):
    return answer | {"usage": answer["usage"] | more}


def gemini(model, given, made, *, queries=0, **more):
    usage = {"promptTokenCount": given, "candidatesTokenCount": made, **more}
    grounded = {"groundingMetadata": {"webSearchQueries": ["weather"] * queries}}
    return {"modelVersion": model, "usageMetadata": usage, "candidates": [grounded]}
