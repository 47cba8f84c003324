"""A value read from a file, with its path and line, so that an error can say where it is."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from budgets.rules.errors import Invalid, suggestion

T = TypeVar("T")


class Plain(str):
    """YAML text that had no quotes. Only such text can mean null, or a merge (`<<`)."""

    line = 0


class Pairs(list[tuple[Any, Any]]):
    """A mapping, with any duplicate keys still in it."""


@dataclass(frozen=True, slots=True)
class Node:
    value: Any
    file: str
    path: str = ""
    line: int = 0

    @property
    def is_blank(self) -> bool:
        return isinstance(self.value, Plain) and not self.value

    @property
    def is_empty(self) -> bool:
        """Whether it was written as `{}` or `[]`."""
        return isinstance(self.value, list) and not self.value

    @property
    def is_null(self) -> bool:
        is_plain = isinstance(self.value, Plain)
        return self.value is None or (is_plain and self.value.lower() in ("", "~", "null"))

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, Pairs)

    def error(self, cause: str) -> Invalid:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return Invalid(cause, field=f"{place}: {self.path}" if self.path else place)

    def check(self, function: Callable[..., T], *arguments: Any, **named: Any) -> T:
        """Call a function. If it raises Invalid, add this value's file, line and path."""
        try:
            return function(*arguments, **named)
        except Invalid as error:
            raise self.error(error.message) from None

    def text(self) -> str:
        if self.is_null or isinstance(self.value, list):
            raise self.error("has no value" if self.is_null else "must be a single value")
        return str(self.value).strip()

    def items(self) -> list["Node"]:
        if self.is_mapping or not isinstance(self.value, list):
            raise self.error("must be a list")
        return [
            Node(item, self.file, f"{self.path}[{index}]", self.line)
            for index, item in enumerate(self.value)
        ]

    def mapping(
        self, known: Collection[str] = (), only: Callable[[str], object] | None = None
    ) -> dict[str, "Node"]:
        """Its values by key, with those merged in by `<<`.

        A key that is not in `known` is an error. A key that `only` rejects is skipped unchecked.
        """
        if not (self.is_mapping or self.is_null):
            raise self.error('must hold keys with values, such as "day: 5"')
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in self.value if self.is_mapping else ():
            if isinstance(key, Plain) and key == "<<":
                sources = value if type(value) is list else [value]
                # In YAML the first of several merged mappings wins.
                for source in reversed(sources):
                    merged |= Node(source, self.file, self.path, key.line).mapping(known, only)
            elif not isinstance(key, str):
                raise self.error("has a key that is a list or a mapping")
            elif only is None or only(key):
                path = f"{self.path}.{key[:100]}" if self.path else key[:100]
                child = Node(value, self.file, path, getattr(key, "line", self.line))
                if key in own:
                    raise child.error("is given twice. Keep one")
                if known and key not in known:
                    raise child.error(f"is unknown. {suggestion(key[:60], known)}")
                own[str(key)] = child
        return merged | own

    def get(self, key: str) -> "Node | None":
        """One value. The other keys are not checked, since they may belong to another tool."""
        return self.mapping(only=lambda each: each == key).get(key)
