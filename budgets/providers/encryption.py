"""Providers' keys at rest, encrypted with the installation's secret key."""

from base64 import urlsafe_b64encode
from functools import lru_cache

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac

from budgets.models import Provider
from budgets.rules.errors import Rejected


def encrypt(key: str, url: str) -> str:
    return _cipher(url).encrypt(key.encode()).decode() if key else ""


def key_of(provider: Provider) -> str:
    """The provider's key, or "" if it has none."""
    if not provider.encrypted_key:
        return ""
    try:
        return _decrypt(provider.encrypted_key, provider.url, settings.SECRET_KEY)
    except InvalidToken:
        message = (
            f'The key of provider "{provider.name}" cannot be read, because it was saved under '
            "another secret key than this server has. An owner must restore SPENDGATE_SECRET_KEY, "
            "or enter the provider's key again."
        )
        raise Rejected("conflict", message) from None


def why_unreadable(provider: Provider) -> str:
    """Empty if its key can be read, or it has none."""
    try:
        key_of(provider)
    except Rejected as problem:
        return problem.message
    return ""


@lru_cache(maxsize=256)
def _decrypt(encrypted: str, url: str, secret_key: str) -> str:
    """Every call needs it. `secret_key` is only here so that the cache does not outlive it."""
    return _cipher(url).decrypt(encrypted).decode()


def _cipher(url: str) -> Fernet:
    """The address is part of the secret, so a key can only be read for the address it was for."""
    secret = salted_hmac("spendgate.provider-key", url, algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(secret))
