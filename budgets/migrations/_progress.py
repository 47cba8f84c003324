"""Lets a migration of many rows say how far it has got."""

import sys
import time
from collections.abc import Iterator
from typing import Any

SPEAK_EVERY_SECONDS = 2


def in_batches(work: str, rows: Any, size: int = 5000) -> Iterator[list[Any]]:
    """`rows` is a `values_list` whose first column is the primary key. Quick work says nothing."""
    total, done, spoke_at = rows.count(), 0, time.monotonic()
    rest = ordered = rows.order_by("pk")
    while batch := list(rest[:size]):
        yield batch
        done, rest = done + len(batch), ordered.filter(pk__gt=batch[-1][0])
        if time.monotonic() - spoke_at >= SPEAK_EVERY_SECONDS:
            # Django has left its own line open, and ends it with "OK".
            print(f"\n    {work}: {done:,} of {total:,}", end="", file=sys.stderr, flush=True)
            spoke_at = time.monotonic()
