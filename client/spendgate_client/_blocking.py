"""The logic is written once, as coroutines. Over a blocking connection they never suspend, so
the sync classes run them to the end in the caller's thread, with no event loop."""

from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

A = TypeVar("A", covariant=True)
P = ParamSpec("P")
T = TypeVar("T")


class Blocking(Generic[A]):
    """Wraps an async object, to offer its methods as sync ones."""

    def __init__(self, inner: A) -> None:
        self._inner = inner


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise AssertionError("Blocking code has suspended.")


def blocking(
    method: Callable[Concatenate[A, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Blocking[A], P], T]:
    """The sync version of an async method, for a subclass of Blocking."""

    @wraps(method)
    def call(self: Blocking[A], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(method(self._inner, *args, **kwargs))

    return call
