"""Limits the memory that waiting calls hold. Each keeps its whole body until it is sent."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

MAX_BYTES = 256 * 1024 * 1024
MAX_BYTES_FOR_ONE_KEY = 64 * 1024 * 1024
FULL = (
    f"It cannot wait, because waiting calls may hold {MAX_BYTES_FOR_ONE_KEY >> 20} MB for one key "
    f"and {MAX_BYTES >> 20} MB in all."
)

_held: Counter[str] = Counter()


@contextmanager
def place_for(key_name: str, size: int) -> Iterator[bool]:
    """Gives whether there is room for a body of this size, and holds that room if so."""
    if _held[key_name] + size > MAX_BYTES_FOR_ONE_KEY or _held.total() + size > MAX_BYTES:
        yield False
        return
    _held[key_name] += size
    try:
        yield True
    finally:
        _held[key_name] -= size
        if not _held[key_name]:
            del _held[key_name]
