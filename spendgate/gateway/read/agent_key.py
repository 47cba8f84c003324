"""Finds the agent key among a request's headers."""

from starlette.requests import Request

from budgets.rules.errors import Rejected
from spendgate.http import auth

HEADER = "x-spendgate-key"
PREFIX = "sg_"
# Where clients put a provider's key. If several hold one, the first of them counts.
PROVIDERS_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")


def token_in(request: Request) -> str:
    """A client may fill in several headers, all but one of them with some other key."""
    if named := request.headers.get(HEADER):
        return named
    sent = list(secrets_in(request).values())
    ours = [secret for secret in sent if secret.startswith(PREFIX)]
    return next(iter(ours or sent), "")


def check_form(token: str) -> None:
    if token and not token.startswith(PREFIX):
        message = (
            f'This is no agent key: those start with "{PREFIX}". Beside a credential '
            "of your own, send the agent key in X-Spendgate-Key."
        )
        raise Rejected("unauthorized", message)


def secrets_in(request: Request) -> dict[str, str]:
    """What each of the providers' key headers holds, where it holds anything."""
    sent = {header: request.headers.get(header, "") for header in PROVIDERS_HEADERS}
    sent["authorization"] = auth.bearer_token(request)
    return {header: secret for header, secret in sent.items() if secret}
