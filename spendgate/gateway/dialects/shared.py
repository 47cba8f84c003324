"""What OpenAI's and Anthropic's APIs have in common, and compatible servers mix freely."""

from typing import Annotated, Any

from pydantic import Field

from budgets.pricing.usage import get, gigabytes_of, items, label, search_kind
from budgets.rules.errors import Invalid
from spendgate.gateway import bodies, reservation
from spendgate.gateway.bodies import Cap, Label, Whole
from spendgate.gateway.conversations import Prompt
from spendgate.gateway.dialects.base import Error
from spendgate.gateway.input_size import InputReader
from spendgate.gateway.reservation import OtherModel, SearchTool, WorstCase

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
    "contract_spend_limit_reached",
    "enforced_spend_limit_reached",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
)
# Anthropic sends these as a plain invalid request.
_NO_CREDIT_WORDS = ("Your credit balance is too low", "You have reached your specified")
# Fields that bring in input which the provider stores, and which can change between calls.
_STORED = ("conversation", "prompt", "thread")
# Fields that the model does not read, and that may differ between the calls of one conversation.
_NOT_READ = frozenset(
    {"max_tokens", "max_completion_tokens", "max_output_tokens", "stream", "stream_options"}
    | {"metadata", "client_metadata", "user", "safety_identifier", "prompt_cache_key"}
    | {"previous_response_id", "temperature", "top_p", "seed", "diagnostics"}
)


class ModelFields(bodies.Fields):
    """Caps are checked on every route, because a compatible server may obey any of them."""

    model: Label | None = None
    stream: bool | None = None
    background: object = None
    max_tokens: Cap | None = None
    max_completion_tokens: Cap | None = None
    max_output_tokens: Cap | None = None
    n: Annotated[Whole, Field(ge=1, le=128)] | None = None


def error_object(error: Error) -> dict[str, Any]:
    return {
        "type": _ERROR_TYPES.get(error.status, "invalid_request_error"),
        "message": error.message,
        "code": error.category,
        "param": error.field or None,
        **error.details,
    }


def is_out_of_credit(error: object) -> bool:
    codes = [get(error, name) for name in ("code", "type", "error_code")]
    if any(code in _NO_CREDIT_CODES for code in (*codes, get(error, "details", "error_code"))):
        return True
    return str(get(error, "message")).startswith(_NO_CREDIT_WORDS)


def start_worst_case(content: dict[str, Any], fields: ModelFields, tier: str | None) -> WorstCase:
    if fields.background not in (None, False):
        raise Invalid("is not supported, since its cost comes after the call", field="background")
    # A stored prompt names its own model.
    if not (fields.model or content.get("prompt")):
        raise Invalid("is required", field="model")
    # Flex may be served at the standard price.
    return WorstCase(fields.model or "", "" if tier == "flex" else tier or "")


def add_request(
    worst: WorstCase, content: dict[str, Any], messages_field: str, max_tool_calls: int | None
) -> Prompt:
    """Add the request's input, its tools and its other models. Returns the input."""
    reader = InputReader()
    given = content.get(messages_field)
    messages = given if isinstance(given, list) else [given]
    head = {n: value for n, value in content.items() if n != messages_field and n not in _NOT_READ}
    # These also stand in for the few tokens that a provider puts around a prompt.
    not_read = reader.piece({name: content[name] for name in sorted(_NOT_READ & content.keys())})
    prompt = Prompt(
        head=reader.piece(head),
        messages=list(map(reader.piece, messages)),
        follows=str(content.get("previous_response_id") or ""),
        has_stored_input=any(content.get(name) for name in _STORED),
        decoded=messages,
        options=not_read.digest,
    )
    worst.input += sum(piece.most_tokens() for piece in (prompt.head, *prompt.messages, not_read))
    worst.input_kind = _dearest_input_kind(worst.input_kind, reader)
    worst.regional = content.get("inference_geo") == "us"
    thinking = positive_number(content.get("thinking"), "budget_tokens")
    if thinking := thinking or positive_number(content.get("reasoning"), "max_tokens"):
        worst.least_cap = thinking + reservation.ANSWER_AFTER_THINKING

    if prompt.has_stored_input or prompt.follows:
        worst.input += reservation.STORED_CONTEXT
    if content.get("tools"):
        worst.input += reservation.TOOL_PROMPT
    for tool in items(content, "tools"):
        _add_tool(worst, tool, max_tool_calls)
    for other in [{}] if content.get("fallbacks") == "default" else items(content, "fallbacks"):
        _add_model(worst, other)
    worst.alternatives = _alternatives(content)
    return prompt


def is_search_tool(tool: object) -> bool:
    return label(tool, "type").startswith(("web_search", "file_search", "web_fetch"))


def _dearest_input_kind(kind: str, reader: InputReader) -> str:
    if reader.has_audio:
        return "input_audio"
    if kind == "cache_write_1h" or reader.cache_lifetimes & {"1h", "12h"}:
        return "cache_write_1h"
    return "cache_write" if reader.cache_lifetimes else kind


def _alternatives(content: dict[str, Any]) -> list[str]:
    """OpenRouter tries the models in `models` when the first choice fails."""
    names = items(content, "models")
    if len(names) > reservation.MOST_OTHER_MODELS:
        raise Invalid(f"can list at most {reservation.MOST_OTHER_MODELS} models", field="models")
    return [name for given in names if (name := label({"name": given}, "name"))]


def _add_tool(worst: WorstCase, tool: object, max_tool_calls: int | None) -> None:
    kind = label(tool, "type")
    if kind in ("", "function", "custom", "namespace"):
        return
    worst.input += reservation.BUILT_IN_TOOL
    uses = positive_number(tool, "max_uses") or max_tool_calls
    if is_search_tool(tool):
        if len(worst.searches) == reservation.MOST_SEARCH_TOOLS:
            message = f"can hold at most {reservation.MOST_SEARCH_TOOLS} search and fetch tools"
            raise Invalid(message, field="tools")
        worst.searches.append(SearchTool(_search_fee(kind, worst.model), uses))
    elif kind == "code_interpreter" or label(tool, "environment", "type").startswith("container"):
        worst.add_extra("container_gb", gigabytes_of(tool))
    elif kind == "image_generation":
        worst.draws = True
    elif kind.startswith("advisor"):
        for _ in range(min(uses or 1, reservation.MOST_OTHER_MODELS)):
            _add_model(worst, tool)


def _search_fee(kind: str, model: str) -> str:
    if kind.startswith("web_fetch"):
        return ""
    return "storage_searches" if kind == "file_search" else search_kind(kind, model)


def _add_model(worst: WorstCase, other: object) -> None:
    if len(worst.others) < reservation.MOST_OTHER_MODELS:
        model, tier = label(other, "model") or worst.model, label(other, "speed") or worst.tier
        worst.others.append(OtherModel(model, positive_number(other, "max_tokens") or None, tier))


def positive_number(value: object, name: str) -> int:
    return found if type(found := get(value, name)) is int and found > 0 else 0
