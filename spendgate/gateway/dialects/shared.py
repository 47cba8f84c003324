"""What OpenAI's and Anthropic's APIs have in common, and compatible servers mix freely."""

from typing import Annotated, Any

from pydantic import Field

from budgets.pricing.usage import get, gigabytes_of, items, label
from budgets.rules.errors import Invalid
from spendgate.gateway import bodies, reservation
from spendgate.gateway.bodies import Cap, Label
from spendgate.gateway.dialects.base import Error
from spendgate.gateway.reservation import WorstCase

_ERROR_TYPES = {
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
# Fields that bring in input which the provider has stored.
_STORED = ("previous_response_id", "conversation", "prompt", "thread")


class ModelFields(bodies.Fields):
    """Caps are checked on every route, because a compatible server may obey any of them."""

    model: Label | None = None
    stream: bool | None = None
    background: bool | None = None
    max_tokens: Cap | None = None
    max_completion_tokens: Cap | None = None
    max_output_tokens: Cap | None = None
    n: Annotated[int, Field(ge=1, le=128)] | None = None


def error_object(error: Error) -> dict[str, Any]:
    return {
        "type": _ERROR_TYPES.get(error.status, "invalid_request_error"),
        "message": error.message,
        "code": error.category,
        "param": error.field or None,
        **error.details,
    }


def is_out_of_credit(error: object) -> bool:
    if get(error, "code") in _NO_CREDIT_CODES or get(error, "type") in _NO_CREDIT_CODES:
        return True
    return str(get(error, "message")).startswith(_NO_CREDIT_WORDS)


def start_worst_case(content: dict[str, Any], fields: ModelFields, tier: str | None) -> WorstCase:
    if fields.background:
        raise Invalid("is not supported, since its cost comes after the call", field="background")
    # A stored prompt names its own model.
    if not (fields.model or content.get("prompt")):
        raise Invalid("is required", field="model")
    # Flex may be served at the standard price.
    return WorstCase(fields.model or "", "" if tier == "flex" else tier or "")


def add_request(worst: WorstCase, content: dict[str, Any], max_tool_calls: int | None) -> None:
    """Add the request's input, its tools and its fallback models. The cap must be set first."""
    worst.regional = content.get("inference_geo") == "us"
    reservation.add_input(worst, content)
    if any(content.get(name) for name in _STORED):
        worst.input += reservation.STORED_CONTEXT
    if content.get("tools"):
        worst.input += reservation.TOOL_PROMPT
    for tool in items(content, "tools"):
        _add_tool(worst, tool, max_tool_calls)
    for other in [{}] if content.get("fallbacks") == "default" else items(content, "fallbacks"):
        _add_model(worst, other)


def _add_tool(worst: WorstCase, tool: object, max_tool_calls: int | None) -> None:
    kind = label(tool, "type")
    if kind in ("", "function", "custom", "namespace"):
        return
    worst.input += reservation.BUILT_IN_TOOL
    uses = _number(tool, "max_uses") or max_tool_calls
    if kind.startswith(("web_search", "file_search", "web_fetch")):
        searches = min(uses or reservation.DEFAULT_SEARCHES, reservation.MOST_USES)
        worst.input += searches * reservation.SEARCH_RESULT
        if "search" in kind:
            worst.add_fee("storage_searches" if kind == "file_search" else "web_searches", searches)
    elif kind == "code_interpreter" or label(tool, "environment", "type").startswith("container"):
        worst.add_fee("container_gb", gigabytes_of(tool))
    elif kind == "image_generation":
        worst.draws = True
    elif kind.startswith("advisor"):
        for _ in range(min(uses or 1, reservation.MOST_OTHER_MODELS)):
            _add_model(worst, tool)


def _add_model(worst: WorstCase, other: object) -> None:
    if len(worst.others) < reservation.MOST_OTHER_MODELS:
        model, tier = label(other, "model") or worst.model, label(other, "speed") or worst.tier
        worst.others.append((model, _number(other, "max_tokens") or worst.output, tier))


def _number(value: object, name: str) -> int:
    return found if isinstance(found := get(value, name), int) and found > 0 else 0
