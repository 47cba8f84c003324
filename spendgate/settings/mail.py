"""Reads EMAIL_URL and EMAIL_FROM."""

from typing import Any
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.core.mail.message import sanitize_address

PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}
LOOPBACK = ("localhost", "127.0.0.1", "::1")


def server(address: str) -> dict[str, Any]:
    """The options of Django's SMTP backend. Empty if no server is set."""
    if not address:
        return {}
    wrong = ImproperlyConfigured(
        "EMAIL_URL must be like smtp://host:25, smtp+tls://user:password@host:587 or "
        "smtps://user:password@host:465. Percent-encode any / ? # or % in the password."
    )
    try:
        parts = urlsplit(address.rstrip("/"))
        port = parts.port
    except ValueError:
        raise wrong from None
    if parts.scheme not in PORTS or not parts.hostname or any(parts[2:]):
        raise wrong
    # A password never crosses a network in the clear.
    hides_password = parts.scheme == "smtp" and parts.password and parts.hostname not in LOOPBACK
    return {
        "host": parts.hostname,
        "port": port or PORTS[parts.scheme],
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_tls": parts.scheme == "smtp+tls" or bool(hides_password),
        "use_ssl": parts.scheme == "smtps",
    }


def sender(address: str) -> str:
    address = address or "Spendgate <spendgate@localhost>"
    try:
        is_valid = "@" in sanitize_address(address, "utf-8")
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ImproperlyConfigured("EMAIL_FROM must be like Spendgate <spendgate@example.com>.")
    return address
