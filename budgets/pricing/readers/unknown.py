"""Finds the counts that no reader took. Any of them may cost money, so they make an estimate."""

import re
from collections.abc import Collection, Iterator
from itertools import islice

from budgets.rules.names import clean_note

MOST_NAMED = 3
MOST_PATH_CHARACTERS = 60

# Timings and grand totals, which are never billed apart.
_NEVER_BILLED = re.compile(
    r"(_time|_ms|_per_second|latency\w*)$|^(total_tokens|totalTokens|totalTokenCount)$"
)


def note(usage: object, known: Collection[str]) -> str:
    """Names the counts above zero that are not `known`, or is empty if there are none.

    A path is written with dots, and leaves out places in lists. A known path covers all under it.
    """
    paths = islice(_unknown_paths(usage, known), MOST_NAMED)
    names = ", ".join(dict.fromkeys(clean_note(path[:MOST_PATH_CHARACTERS]) for path in paths))
    return f"Its usage has counts that were not priced: {names}." if names else ""


def _unknown_paths(usage: object, known: Collection[str]) -> Iterator[str]:
    waiting = [("", usage)]
    while waiting:
        path, value = waiting.pop()
        if not value or path in known:
            continue
        if isinstance(value, dict):
            prefix = f"{path[:MOST_PATH_CHARACTERS]}." if path else ""
            waiting += [(f"{prefix}{name}", inner) for name, inner in reversed(value.items())]
        elif isinstance(value, list):
            waiting += [(path, inner) for inner in value]
        elif type(value) in (int, float) and not _NEVER_BILLED.search(path[-MOST_PATH_CHARACTERS:]):
            yield path
