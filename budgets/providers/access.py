"""Which providers and models an agent key may call through the gateway."""

import glob
from collections.abc import Iterable
from fnmatch import fnmatchcase

from budgets.models import Key
from budgets.rules.errors import Rejected


def allows_provider(key: Key, name: str) -> bool:
    return not key.allowed_providers or name in key.allowed_providers


def check_provider(key: Key, name: str) -> None:
    if not allows_provider(key, name):
        allowed = ", ".join(key.allowed_providers)
        raise Rejected(
            "forbidden", f'This key may call {allowed}, and not provider "{name[:100]}".'
        )


def check_models(key: Key, models: Iterable[str]) -> None:
    if not key.allowed_models:
        return
    for model in models:
        if not any(_matches(model, pattern) for pattern in key.allowed_models):
            message = f'This key may use {", ".join(key.allowed_models)}, and not model "{model}".'
            raise Rejected("forbidden", message, field="model")


def _matches(model: str, pattern: str) -> bool:
    """Only * is special, because a model's name can hold brackets."""
    return fnmatchcase(model, "*".join(map(glob.escape, pattern.split("*"))))
