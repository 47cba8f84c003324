"""What the client knows of the providers' responses, errors and SDKs. It imports none of them."""

from collections.abc import Iterator, Mapping
from typing import Any, TypedDict

from spendgate_client._errors import SpendgateError, Unavailable, error_of, invalid
from spendgate_client._http import Http, Json, escaped

GATEWAY_PATHS = {"openai": "/openai/v1", "anthropic": "/anthropic"}
PRICED_FIELDS = ("object", "type", "model", "usage", "service_tier", "tool_usage")


class SdkArguments(TypedDict):
    base_url: str
    api_key: str
    default_headers: dict[str, str]


def gateway_headers(names: Mapping[str, object]) -> dict[str, str]:
    given = {name: value for name, value in names.items() if value is not None}
    texts = {n: str(v).lower() if isinstance(v, bool) else str(v) for n, v in given.items()}
    return {f"X-Spendgate-{name.title()}": escaped(text) for name, text in texts.items()}


def sdk_arguments(http: Http, provider: str, names: Mapping[str, object]) -> SdkArguments:
    url = http.url + GATEWAY_PATHS[provider]
    return {"base_url": url, "api_key": http.key, "default_headers": gateway_headers(names)}


def for_pricing(response: Any) -> Json:
    """The parts of a response that its price depends on. No prompt or completion is among them."""
    if hasattr(response, "model_dump"):
        response = response.model_dump(mode="json", exclude_none=True, warnings=False)
    if not isinstance(response, Mapping):
        cause = "must be a provider's response, as an SDK's object or a dict. An amount goes in usd"
        raise invalid("response", cause)
    priced = {name: response[name] for name in PRICED_FIELDS if name in response}
    if output := response.get("output"):
        priced["output"] = [{"type": item.get("type")} for item in output]
    return priced


def name_of(response: Json) -> str:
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


def gateway_error(error: BaseException, http: Http, run_id: str) -> SpendgateError | None:
    """What an SDK's error means, if it came from the gateway itself or from not reaching it."""
    if type(error).__name__ == "APIConnectionError" and _url_of(error).startswith(f"{http.url}/"):
        return Unavailable(f"Cannot reach Spendgate's gateway at {http.url}.")
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    if not (category := headers.get("X-Spendgate-Category")):
        return None
    state, reason = (headers.get(f"X-Spendgate-{name}") for name in ("Run-State", "Pause-Reason"))
    run = {"id": run_id, "state": state, "pause_reason": reason}
    message = _details(error).get("message", str(error))
    return error_of({"category": category, "message": message, "run": run})


def out_of_credit(error: BaseException) -> str | None:
    """The provider whose own credit has run out, if that is what an SDK's error says."""
    details = _details(error)
    if "insufficient_quota" in (details.get("code"), details.get("type")):
        return "OpenAI"
    is_low = "credit balance is too low" in str(details.get("message"))
    return "Anthropic" if is_low or details.get("type") == "billing_error" else None


def _details(error: BaseException) -> Json:
    body = getattr(error, "body", None)
    details = body.get("error", body) if isinstance(body, dict) else None
    return details if isinstance(details, dict) else {}


def _url_of(error: BaseException) -> str:
    return str(getattr(getattr(error, "request", None), "url", ""))
