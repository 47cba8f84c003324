"""The values in a file, each of which knows its place."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from budgets.rules.errors import Invalid, suggestion

T = TypeVar("T")


class Plain(str):
    """Text with no quotes around it, which alone can mean null or a merge."""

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
        """Call a function, and blame this place for what it finds invalid."""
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
            Node(v, self.file, f"{self.path}[{n}]", self.line) for n, v in enumerate(self.value)
        ]

    def mapping(
        self, known: Collection[str] = (), only: Callable[[str], object] | None = None
    ) -> dict[str, "Node"]:
        """Its values by key, with merges made. With `only`, other keys are nobody's concern."""
        if not (self.is_mapping or self.is_null):
            raise self.error('must hold keys with values, such as "day: 5"')
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in self.value if self.is_mapping else ():
            if isinstance(key, Plain) and key == "<<":
                for source in reversed(value) if type(value) is list else [value]:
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
        """One value of a mapping that is mostly another tool's."""
        return self.mapping(only=lambda each: each == key).get(key)
