"""What a provider says that a call cost.

Only providers known to state dollars are believed. Elsewhere a `cost` may be in credits.
"""

from decimal import Decimal

from budgets.pricing.readers.fields import get
from budgets.rules.amounts import to_amount
from budgets.rules.errors import Invalid

# Where each provider's usage has its bill, and the dollars that one of its units is worth.
STATED = {
    "openrouter": (("cost",), Decimal(1)),
    "perplexity": (("cost", "total_cost"), Decimal(1)),
    "x-ai": (("cost_in_usd_ticks",), Decimal("1e-10")),
}


def read(provider_id: str, usage: object) -> int | None:
    """Billionths of a dollar, or None if there is no bill that can be believed."""
    if provider_id not in STATED:
        return None
    path, dollars_each = STATED[provider_id]
    try:
        bill = _amount(get(usage, *path), dollars_each)
        if get(usage, "is_byok") is True:
            # With the owner's own key at the model's provider, OpenRouter's `cost` is only its
            # fee. Without one, the upstream cost is a part of `cost` and must not be added.
            bill += _amount(get(usage, "cost_details", "upstream_inference_cost"), dollars_each)
    except Invalid:
        return None
    return bill


def _amount(stated: object, dollars_each: Decimal) -> int:
    if type(stated) not in (int, float):
        raise Invalid("must be a number")
    return to_amount(Decimal(repr(stated)) * dollars_each)
