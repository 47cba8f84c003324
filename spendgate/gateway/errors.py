"""The gateway's own answers, in the shape of a provider's errors."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from spendgate.gateway.dialects.base import Dialect, Error
from spendgate.http import statuses

# Both providers answer 400 to a bad field.
STATUSES = statuses.STATUSES | {"invalid": 400, "provider_unreachable": 502}
RETRIED = ("budget_busy", "unavailable", "provider_unreachable")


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
    status = STATUSES[category]
    if run:
        details = {"run": run, **details}
    content = dialect.error_body(Error(status, category, f"Spendgate: {message}", field, details))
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
