"""What the client knows of the providers' responses, errors and SDKs. It imports none of them."""

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from spendgate_client._errors import SpendgateError, Unavailable, error_of, invalid
from spendgate_client._http import Http, Json, escaped

GATEWAY_PATHS = {"openai": "/openai/v1", "anthropic": "/anthropic"}
# The parts of a response that its price depends on. None keeps all that is under a name.
PRICED_FIELDS: Json = {
    **dict.fromkeys(["object", "type", "model", "usage", "service_tier", "tool_usage"]),
    **dict.fromkeys(["modelVersion", "usageMetadata", "serviceTier", "performanceConfig"]),
    **dict.fromkeys(["stop_reason", "duration", "svg_usage"]),
    "stop_details": {"category": None},
    "content": {"type": None, "from": {"model": None}, "trigger": {"type": None, "category": None}},
    "choices": {"usage": None},
    "x_groq": {"usage": None},
    "meta": {"billed_units": None},
    "output": {
        "type": None,
        "action": {"type": None},
        "container_id": None,
        "environment": {"container_id": None},
    },
    "tools": {
        "type": None,
        "container": {"memory_limit": None},
        "environment": {"memory_limit": None},
    },
    # An empty mapping keeps how many there are, and nothing of what they say.
    "candidates": {
        "groundingMetadata": {
            "webSearchQueries": {},
            "imageSearchQueries": {},
            "groundingChunks": {"maps": {}},
        }
    },
}
NO_CREDIT_CODES = (
    "billing_error",
    "billing_hard_limit_reached",
    "contract_spend_limit_reached",
    "credit_balance_exhausted",
    "enforced_spend_limit_reached",
    "insufficient_quota",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
)
NO_CREDIT_WORDS = ("Your credit balance is too low", "You have reached your specified")


class SdkArguments(TypedDict):
    base_url: str
    api_key: str
    default_headers: dict[str, str]


def gateway_headers(names: Mapping[str, object]) -> dict[str, str]:
    given = {name: value for name, value in names.items() if value is not None}
    return {f"X-Spendgate-{name.title()}": _header_text(value) for name, value in given.items()}


def _header_text(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{escaped(name)}={_header_text(text)}" for name, text in value.items())
    return str(value).lower() if isinstance(value, bool) else escaped(str(value))


def sdk_arguments(http: Http, provider: str, names: Mapping[str, object]) -> SdkArguments:
    url = http.url + GATEWAY_PATHS[provider]
    return {"base_url": url, "api_key": http.key, "default_headers": gateway_headers(names)}


def for_pricing(response: Any) -> Json:
    """Only what the price depends on, so that no prompt or completion leaves the process."""
    if hasattr(response, "model_dump"):
        response = response.model_dump(
            mode="json", by_alias=True, exclude_none=True, warnings=False
        )
    if not isinstance(response, Mapping):
        cause = "must be a provider's response, as an SDK's object or a dict. An amount goes in usd"
        raise invalid("response", cause)
    return dict(_keep_fields(response, PRICED_FIELDS))


def _keep_fields(value: Any, kept: Json | None) -> Any:
    if kept is None or value is None:
        return value
    if isinstance(value, list):
        return [_keep_fields(item, kept) for item in value]
    names = kept.keys() & value.keys() if isinstance(value, Mapping) else ()
    return {name: _keep_fields(value[name], kept[name]) for name in names}


def provider_of(response: Json) -> str:
    if "usageMetadata" in response:
        return "google"
    return "anthropic" if response.get("type") == "message" else "openai"


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """The error, and all that it wraps: frameworks raise their own around an SDK's."""
    found = [error]
    for cause in found:
        yield cause
        grouped = cause.exceptions if isinstance(cause, BaseExceptionGroup) else ()
        wrapped = (cause.__cause__ or cause.__context__, *grouped)
        found += [inner for inner in wrapped if inner is not None and inner not in found]


def was_rejected(error: BaseException) -> bool:
    """Whether this is an HTTP error from a provider, which bills nothing for it."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return isinstance(status, int) and status >= 400


def as_spendgate_error(error: BaseException, http: Http, run_id: str) -> SpendgateError | None:
    """What an SDK's error means, if it came from the gateway itself or from not reaching it."""
    if isinstance(error, SpendgateError):
        return error
    if type(error).__name__ == "APIConnectionError" and _url_of(error).startswith(f"{http.url}/"):
        return Unavailable(f"Cannot reach Spendgate's gateway at {http.url}.")
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    if not (category := headers.get("X-Spendgate-Category")):
        return None
    state, reason = (headers.get(f"X-Spendgate-{name}") for name in ("Run-State", "Pause-Reason"))
    run = {"id": run_id, "state": state, "pause_reason": reason}
    return error_of({"message": str(error), "run": run, **_details(error), "category": category})


def out_of_credit(error: BaseException) -> str | None:
    """The SDK that raised this error, if it says that the provider's own credit has run out."""
    details = _details(error)
    # Anthropic reports a spend limit as a rate limit, with the real cause one level down.
    codes = [details.get(name) for name in ("code", "type", "error_code")]
    if isinstance(inner := details.get("details"), dict):
        codes.append(inner.get("error_code"))
    has_code = any(code in NO_CREDIT_CODES for code in codes)
    if has_code or str(details.get("message")).startswith(NO_CREDIT_WORDS):
        return type(error).__module__.partition(".")[0]
    return None


def _details(error: BaseException) -> Json:
    body = getattr(error, "body", None)
    details = body.get("error", body) if isinstance(body, dict) else None
    return details if isinstance(details, dict) else {}


def _url_of(error: BaseException) -> str:
    return str(getattr(getattr(error, "request", None), "url", ""))
