"""Finds the agent key of a request, and reads the database on its behalf."""

from collections.abc import Callable
from typing import TypeVar

from starlette.requests import Request

from budgets.access import keys
from budgets.models import Key
from budgets.rules.errors import Rejected
from budgets.store.connections import in_thread
from budgets.store.transaction import Transaction, read

T = TypeVar("T")


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def key_for(token: str) -> Key:
    """The key may have been revoked a moment ago: commands and `read_as_key` check it again."""
    _check_sent(token)
    key = keys.remembered(token)
    # What a personal key may call follows its holder, and is checked before any command runs.
    return key if key and not key.holder else await in_thread(keys.find, token)


async def key_and_read(token: str, function: Callable[[Transaction], T]) -> tuple[Key, T]:
    """`key_for` and `read_as_key`, in one trip to the database."""

    def call() -> tuple[Key, T]:
        tx = read()
        return keys.find(token, tx), function(tx)

    _check_sent(token)
    return await in_thread(call)


async def read_as_key(key: Key, function: Callable[[Transaction], T]) -> T:
    """Read from the database on behalf of a key."""

    def call() -> T:
        tx = read()
        keys.live(tx, key)
        return function(tx)

    return await in_thread(call)


def _check_sent(token: str) -> None:
    if not token:
        raise Rejected("unauthorized", 'Send an agent key, as "Authorization: Bearer KEY".')
