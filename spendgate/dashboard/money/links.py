"""Addresses of pages. Names go in the query, since they may hold any character."""

from functools import cache
from urllib.parse import urlencode

from django.urls import reverse

from budgets.rules.limits import Budget, Slot

_path = cache(reverse)


def to(page: str, **query: str) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{_path(page)}?{given}" if given else _path(page)


def to_budget(budget: Budget, page: str = "budget") -> str:
    scope, name, window, unit, run = budget
    return to(page, scope=scope, id=name, window=window, unit=unit, run=run)


def to_limit(slot: Slot, back: str, amount: str = "") -> str:
    scope, name, window, unit = slot
    return to(
        "limit-edit", scope=scope, id=name, window=window, unit=unit, amount=amount, next=back
    )


def to_subject(scope: str, name: str) -> str:
    if scope == "role":
        return to_budget(Budget(scope, name, "month"))
    return to("scenario", id=name) if scope == "scenario" else to("ledger", **{scope: name})
