"""A request whose headers are quick to look up. A gateway call looks for about thirty."""

from functools import cached_property
from typing import Any

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Scope


class _IndexedHeaders(Headers):
    """Starlette searches the whole list each time, and raises an exception for a missing name."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope=scope)
        self._first = dict(reversed(self.items()))

    def get(self, key: str, default: Any = None) -> Any:
        return self._first.get(key.lower(), default)


class IndexedRequest(Request):
    @cached_property
    def headers(self) -> Headers:
        return _IndexedHeaders(self.scope)
