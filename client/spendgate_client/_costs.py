"""What some work cost, as the fields of a settlement."""

from collections.abc import Mapping
from decimal import Decimal
from typing import TypedDict

from spendgate_client import _providers
from spendgate_client._errors import invalid
from spendgate_client._http import Json

Amount = Decimal | float | str


class CostOptions(TypedDict, total=False):
    usd: Amount | None
    tokens: int | None
    units: Mapping[str, Amount] | None
    subscription: bool
    estimate: bool
    session: str | None
    session_tokens: bool
    provider: str | None
    model: str | None


def to_text(amount: Amount | None) -> str | None:
    return None if amount is None else str(amount)


def by_unit(amounts: Amount | Mapping[str, Amount | None] | None) -> dict[str, str]:
    """A bare amount is in dollars."""
    named = amounts if isinstance(amounts, Mapping) else {"usd": amounts}
    return {unit: str(amount) for unit, amount in named.items() if amount is not None}


def settlement_fields(response: object, cost: CostOptions) -> Json:
    fields: Json = dict(cost)
    usage = by_unit(fields.pop("units", None))
    usage |= by_unit({unit: fields.pop(unit, None) for unit in ("usd", "tokens")})
    if response is None and not usage:
        raise invalid("usd", "is missing. Give an amount, or a provider's response")
    fields["usage"] = usage or None
    fields["billing"] = "subscription" if fields.pop("subscription", False) else None
    if response is not None:
        fields["response"] = _providers.for_pricing(response)
        fields["provider"] = cost.get("provider") or _providers.provider_of(fields["response"])
    return fields


def reservation_as_estimate(reserved: Mapping[str, str]) -> Json:
    """What a turn that never said its cost is charged: all that it reserved."""
    usage = dict(reserved)
    listed = usage.pop("usd_list", None)
    if listed and "usd" not in usage:
        return {"usage": usage | {"usd": listed}, "billing": "subscription", "estimate": True}
    return {"usage": usage, "estimate": bool(usage)}
