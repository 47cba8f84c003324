"""Fetches a newer price list with genai-prices' updater, as text that every process can load.

The updater gives objects and not what it downloaded, so they are written out again as JSON.
"""

import json
import re
from dataclasses import fields, replace
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from budgets.pricing import price_data
from budgets.rules import causes
from budgets.rules.errors import Rejected
from budgets.rules.names import clean_note

if TYPE_CHECKING:
    from genai_prices.types import Provider

MOST_CAUSE_CHARACTERS = 200
_FROM_TEXT: dict[str, Any] = {
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
}


def fetch(url: str) -> str:
    """The list at this address, or at the library's own if it is empty."""
    from genai_prices import UpdatePrices

    updater = UpdatePrices(url=url) if url else UpdatePrices()
    try:
        snapshot = updater.fetch()
        providers = snapshot.providers if snapshot else []
        _check(providers)
        return json.dumps(providers, default=_encode, separators=(",", ":"))
    # The library lets through whatever its HTTP client or its parser raises.
    except Exception as error:
        raise Rejected("unavailable", _why(error)) from None


def load(content: str) -> "list[Provider]":
    """What a download lacks keeps its bundled price, so that a list cut short loses nothing."""
    fetched = {provider.id: provider for provider in json.loads(content, object_hook=_decode)}
    for bundled in price_data.BUNDLED.providers:
        newer = fetched.get(bundled.id, bundled)
        ids = {model.id for model in newer.models}
        missing = [model for model in bundled.models if model.id not in ids]
        fetched[bundled.id] = replace(newer, models=newer.models + missing)
    return list(fetched.values())


def _check(providers: "list[Provider]") -> None:
    """The library accepts some lists that would only fail when a call is priced."""
    if not any(provider.models for provider in providers):
        raise ValueError("it has no models")
    now = datetime.now(UTC)
    for provider in providers:
        re.compile(provider.api_pattern)
        for model in provider.models:
            model.get_prices(now)


def _encode(value: Any) -> dict[str, Any]:
    name = type(value).__name__
    if name == "Decimal" and not (value.is_finite() and value >= 0):
        raise ValueError(f"it has a price of {value}")
    if name == "ClauseRegex":
        re.compile(value.regex)
    if name in _FROM_TEXT:
        return {"@": name, "text": str(value)}
    names = vars(value) if name == "ModelPrice" else [field.name for field in fields(value)]
    return {"@": name, **{field: getattr(value, field) for field in names}}


def _decode(values: dict[str, Any]) -> object:
    from genai_prices import types

    name = values.get("@")
    if name in _FROM_TEXT:
        return _FROM_TEXT[name](values["text"])
    if name in types.__all__:
        return getattr(types, values.pop("@"))(**values)
    return values


def _why(error: Exception) -> str:
    # The text of an HTTP error holds the address, and so any password in it.
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"The server answered with status {status}."
    cause = clean_note(str(error).partition("\n")[0][:MOST_CAUSE_CHARACTERS]).rstrip(".")
    if isinstance(error, ValueError | LookupError | TypeError | AssertionError | re.error):
        return f"The download is not a valid price list: {cause}."
    return f"It could not be fetched: {causes.of_connection(error)}."
