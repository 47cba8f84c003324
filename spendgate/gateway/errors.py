"""The gateway's own answers, in the shape of a provider's errors, and the errors of providers."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from budgets.pricing.usage import get
from spendgate.http import statuses

# Both providers answer 400 to a bad field.
STATUSES = statuses.STATUSES | {"invalid": 400, "provider_unreachable": 502}
RETRIED = ("budget_busy", "unavailable", "provider_unreachable")

_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    413: "request_too_large",
    429: "rate_limit_error",
    502: "api_error",
    503: "api_error",
}
_NO_CREDIT_CODES = (
    "billing_error",
    "billing_hard_limit_reached",
    "credit_balance_exhausted",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
)
# Anthropic sends these as a plain invalid request.
_NO_CREDIT_WORDS = ("Your credit balance is too low", "You have reached your specified")


def answer(
    request: Request,
    category: str,
    message: str,
    *,
    field: str = "",
    run: Mapping[str, Any] | None = None,
    **details: object,
) -> Response:
    status = STATUSES[category]
    error = {
        "type": _TYPES.get(status, "invalid_request_error"),
        "message": f"Spendgate: {message}",
        "code": category,
        "param": field or None,
        **({"run": run} if run else {}),
        **details,
    }
    content: dict[str, Any] = {"error": error}
    if request.scope["path"].startswith("/anthropic"):
        content = {"type": "error", "error": error, "request_id": None}
    # Codex retries a 402 whatever the headers say, and shows the message only of a 400.
    if status == 402 and request.headers.get("user-agent", "").startswith("codex"):
        status = 400
    return Response(to_json(content), status, marks(category, run), "application/json")


def marks(category: str, run: Mapping[str, Any] | None) -> dict[str, str]:
    headers = {"x-spendgate-category": category, "x-should-retry": "false"}
    if category in RETRIED:
        headers |= {"x-should-retry": "true", "retry-after": "1"}
    if run:
        headers["x-spendgate-run-state"] = run["state"]
        if run["pause_reason"]:
            headers["x-spendgate-pause-reason"] = run["pause_reason"]
    return headers


def is_out_of_credit(error: object) -> bool:
    if get(error, "code") in _NO_CREDIT_CODES or get(error, "type") in _NO_CREDIT_CODES:
        return True
    return str(get(error, "message")).startswith(_NO_CREDIT_WORDS)
