"""The gateway's own answers, in the shape of a provider's errors."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from budgets.turns.types import Refusal
from spendgate.gateway import clients
from spendgate.gateway.dialects.base import Dialect, Error
from spendgate.http import statuses

# Both providers answer 400 to a bad field.
STATUSES = statuses.STATUSES | {
    "invalid": 400,
    "upgrade_required": 426,
    "provider_unreachable": 502,
}
RETRIED = ("budget_busy", "too_many_requests", "unavailable", "provider_unreachable")


def answer(
    request: Request,
    dialect: Dialect,
    category: str,
    message: str,
    *,
    field: str = "",
    run: Mapping[str, Any] | None = None,
    **details: object,
) -> Response:
    status, message = STATUSES[category], f"Spendgate: {message}"
    headers = marks(category, run)
    if status == 402 and clients.is_codex(request):
        # Codex retries a 402 whatever the headers say. It stops at a 400, and prints its body.
        return PlainTextResponse(message, 400, headers)
    if run:
        details = {"run": run, **details}
    content = dialect.error_body(Error(status, category, message, field, details))
    return Response(to_json(content), status, headers, "application/json")


def refusal(request: Request, dialect: Dialect, refused: Refusal) -> Response:
    message = refused.message
    cards = [budget["card"]["id"] for budget in refused.budgets if budget["card"]]
    if refused.card:
        cards.append(refused.card)
    if cards and not refused.is_busy:
        # No full stop follows, because a terminal would make it a part of the link.
        message += f" See {settings.SPENDGATE_URL}/cards/{cards[0]}"
    return answer(
        request, dialect, refused.category, message, run=refused.run, budgets=refused.budgets
    )


def marks(category: str, run: Mapping[str, Any] | None) -> dict[str, str]:
    headers = {"x-spendgate-category": category, "x-should-retry": "false"}
    if category in RETRIED:
        headers |= {"x-should-retry": "true", "retry-after": "1"}
    if run:
        headers["x-spendgate-run-state"] = run["state"]
        if run["pause_reason"]:
            headers["x-spendgate-pause-reason"] = run["pause_reason"]
    return headers
