"""The first limit, key and turn of a new installation."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from budgets.models import Total
from budgets.models.ledger import FOREVER
from budgets.rules.names import new_id
from budgets.store.transaction import Transaction, read


def progress(tx: Transaction) -> dict[str, Any]:
    spent = tx.total(Total.key_of(FOREVER, "brain", "")).spent
    steps = {"has_limit": bool(tx.config.limits), "has_key": bool(tx.rules.keys)}
    steps["has_turn"] = bool(spent)
    is_done = steps["has_limit"] and steps["has_turn"]
    return {**steps, "is_done": is_done, "commands": first_turn()}


def first_turn() -> str:
    """Commands that admit a turn and settle it."""
    turns, id = f"{settings.SPENDGATE_URL}/api/v1/turns", f"first-{new_id()[-6:]}"
    headers = '-H "Authorization: Bearer $SPENDGATE_KEY" -H "Content-Type: application/json"'
    return (
        f"curl {turns} \\\n  {headers} \\\n"
        f"""  -d '{{"id": "{id}", "reserve": {{"usd": "0.02"}}}}'\n"""
        f"curl {turns}/{id}/settle \\\n  {headers} \\\n"
        """  -d '{"usage": {"usd": "0.01"}}'"""
    )


def await_turn(request: HttpRequest) -> HttpResponse:
    start = progress(read())
    if not start["has_turn"]:
        return HttpResponse(status=204)
    return render(request, "queue/start.html", {"start": start})
