"""Prices for calls that the provider does not bill in dollars."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import Usage
from budgets.rules.costs import Cost


class SubscriptionPrices(PriceList):
    """The list price counts in `usd_list`, and nothing in `usd`."""

    def cost(self, parts: Sequence[Usage], **options: Any) -> Cost:
        return replace(super().cost(parts, **options), subscription=True)
