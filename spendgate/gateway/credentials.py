"""Tells a request's agent key from a credential of the caller's own, and picks one to send on."""

from dataclasses import dataclass

from starlette.requests import Request

from budgets.models import Key, Provider
from budgets.providers import encryption
from budgets.rules.errors import Invalid, Rejected
from spendgate.gateway.dialects import DIALECTS
from spendgate.http import auth

AGENT_KEY_HEADER = "x-spendgate-key"
AGENT_KEY_PREFIX = "sg_"
# Where clients put a provider's key. If several hold one, the first of them counts.
KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")
# Some providers also take a credential from these parameters of the query.
KEY_PARAMETERS = ("key", "api_key", "api-key", "access_token")
# The OAuth token of a Claude subscription.
SUBSCRIPTION_PREFIX = "sk-ant-oat"


@dataclass(frozen=True, repr=False)
class Credential:
    """The one credential that goes to the provider."""

    header: tuple[str, str]
    secret: str
    is_callers_own: bool = False
    is_subscription: bool = False


def agent_key(request: Request) -> str:
    """A client may fill in several headers, all but one of them with some other key."""
    if named := request.headers.get(AGENT_KEY_HEADER):
        return named
    sent = list(_secrets(request).values())
    ours = [secret for secret in sent if secret.startswith(AGENT_KEY_PREFIX)]
    return next(iter(ours or sent), "")


async def key_for(token: str) -> Key:
    if token and not token.startswith(AGENT_KEY_PREFIX):
        message = (
            f'This is no agent key: those start with "{AGENT_KEY_PREFIX}". Beside a credential '
            "of your own, send the agent key in X-Spendgate-Key."
        )
        raise Rejected("unauthorized", message)
    return await auth.key_for(token)


def to_send(request: Request, provider: Provider) -> Credential | None:
    """The caller's own credential if it brought one, else the stored key, if there is one."""
    if own := _callers_own(request, provider):
        return own
    if provider.encrypted_key:
        token = agent_key(request)
        holders = [header for header, secret in _secrets(request).items() if secret == token]
        return stored(provider, came_in="x-api-key" if "x-api-key" in holders else "authorization")
    if provider.is_free:
        return None
    message = (
        f'Provider "{provider.name}" has no key of its own. Send your own credential as the API '
        "takes it, and the agent key in X-Spendgate-Key."
    )
    raise Rejected("unauthorized", message)


def stored(provider: Provider, came_in: str) -> Credential:
    key = encryption.key_of(provider)
    return Credential(DIALECTS[provider.api].key_header(key, came_in), key)


def check_query(request: Request) -> None:
    """A credential there would reach the provider as a second one."""
    for name in request.query_params:
        if name.lower() in KEY_PARAMETERS:
            raise Invalid(f'must not hold "{name}". Send a credential in a header', field="query")


def _callers_own(request: Request, provider: Provider) -> Credential | None:
    token = request.headers.get(AGENT_KEY_HEADER)
    if not token:
        return None
    for header, secret in _secrets(request).items():
        if secret.startswith(AGENT_KEY_PREFIX) or token in secret:
            continue
        if not provider.pass_through:
            # The stored key could serve, but then somebody else would pay than the caller expects.
            message = (
                f'Provider "{provider.name}" does not take a credential of your own. Send only '
                "the agent key, or ask an owner to allow pass-through."
            )
            raise Rejected("forbidden", message)
        return Credential(
            (header, f"Bearer {secret}" if header == "authorization" else secret),
            secret,
            is_callers_own=True,
            is_subscription=provider.api == "anthropic" and secret.startswith(SUBSCRIPTION_PREFIX),
        )
    return None


def _secrets(request: Request) -> dict[str, str]:
    """What each of the key headers holds, where it holds anything."""
    sent = {header: request.headers.get(header, "") for header in KEY_HEADERS}
    sent["authorization"] = auth.bearer_token(request)
    return {header: secret for header, secret in sent.items() if secret}
