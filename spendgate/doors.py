"""What the agents' doors share: reading a key, a bounded body, and a caller's departure."""

from collections.abc import Callable
from typing import TypeVar

from starlette.requests import Request

from budgets import keys
from budgets.models import Key
from budgets.rules.errors import Rejected
from budgets.store import config_cache
from budgets.store.connections import in_thread
from budgets.store.transaction import Book, read

T = TypeVar("T")

STATUSES = {
    "malformed": 400,
    "unauthorized": 401,
    "budget_refused": 402,
    "credit_exhausted": 402,
    "frozen": 402,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "not_ready": 409,
    "run_ended": 409,
    "stale_lease": 409,
    "stale_sha": 409,
    "too_large": 413,
    "invalid": 422,
    "budget_busy": 429,
    "too_many_requests": 429,
    "unavailable": 503,
}


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def key_for(token: str) -> Key:
    """The key may have been revoked a moment ago: commands and `look` check it again."""
    if not token:
        raise Rejected("unauthorized", 'Send an agent key, as "Authorization: Bearer KEY".')
    return config_cache.latest().keys.get(keys.digest_of(token)) or await in_thread(
        keys.find, token
    )


async def look(key: Key, function: Callable[[Book], T]) -> T:
    """Read from the database on behalf of a key."""

    def call() -> T:
        book = read()
        keys.check_live(book, key)
        return function(book)

    return await in_thread(call)


async def read_body(request: Request, most: int) -> bytes:
    declared = request.headers.get("content-length", "")
    size, chunks = 0, []
    if not (declared.isdecimal() and int(declared) > most):
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > most:
                break
        else:
            return b"".join(chunks)
    raise Rejected("too_large", f"The body is over {most:,} bytes, which is the most.")


async def caller_left(request: Request) -> None:
    """Returns when the caller hangs up. The body must have been read."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
