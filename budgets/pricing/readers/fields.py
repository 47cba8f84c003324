"""Takes values out of a provider's JSON, which may hold anything."""

import math
from typing import Any

from budgets.rules.errors import Invalid
from budgets.rules.names import clean_name

MAX_COUNT = 10**10
MAX_MODEL = 200


def get(value: object, *path: str) -> Any:
    """What is at a path in some JSON, or None."""
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def items(value: object, *path: str) -> list[Any]:
    return found if isinstance(found := get(value, *path), list) else []


def label(value: object, *path: str) -> str:
    """A model's or a tier's name. One that could not be stored counts as missing."""
    try:
        return clean_name(found, MAX_MODEL) if isinstance(found := get(value, *path), str) else ""
    except Invalid:
        return ""


def count(value: object, *path: str) -> int:
    found = get(value, *path)
    if found is None:
        return 0
    if not _is_in_range(found) or found % 1:
        raise Invalid(f"{'.'.join(path)} must be a whole number from 0 to {MAX_COUNT:,}")
    return int(found)


def seconds(value: object, *path: str) -> int:
    """A length of audio, rounded up to whole seconds."""
    found = get(value, *path) or 0
    if not _is_in_range(found):
        raise Invalid(f"{'.'.join(path)} must be a number from 0 to {MAX_COUNT:,}")
    return math.ceil(found)


def _is_in_range(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= MAX_COUNT
