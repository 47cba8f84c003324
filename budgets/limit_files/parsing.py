"""Reads YAML and JSON into nodes.

Nothing is given a type here, so `no`, `007` and `1:30` stay as they were written, and no number
passes through a float.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from budgets.limit_files.nodes import Node, Pairs, Plain
from budgets.rules.errors import Invalid

MAX_BYTES = 5 * 1024 * 1024
MAX_VALUES = 500_000
MAX_DEPTH = 50

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_text(path: Path, errors: str = "strict") -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise Invalid(f"is over {MAX_BYTES:,} bytes, which is the most", field=str(path))
        return data.decode(json.detect_encoding(data), errors)
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror}", field=str(path)) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid("is not UTF-8. Save the file as UTF-8", field=f"{path}:{line}") from None


def read(path: Path) -> Node:
    parse = parse_json if path.suffix.lower() == ".json" else parse_yaml
    return parse(read_text(path), str(path))


def parse_json(text: str, file: str) -> Node:
    as_text: dict[str, Any] = dict.fromkeys(("parse_int", "parse_float", "parse_constant"), str)
    try:
        return Node(json.loads(text.rstrip() or "null", object_pairs_hook=Pairs, **as_text), file)
    except json.JSONDecodeError as error:
        raise _syntax_error(f"is not JSON: {error.msg}", text, file, error.lineno) from None
    except RecursionError:
        raise Invalid("is nested too deeply", field=file) from None


def parse_yaml(text: str, file: str) -> Node:
    try:
        documents = [Node(value, file) for value in _TreeBuilder(text, file).documents()]
    except yaml.MarkedYAMLError as error:
        raise _yaml_error(error, text, file) from None
    except yaml.YAMLError as error:
        raise Invalid(f"is not YAML: {str(error).splitlines()[0]}", field=file) from None
    documents = [document for document in documents if not document.is_null]
    if len(documents) > 1:
        raise Invalid('holds more than one document. Remove the "---" between them', field=file)
    return documents[0] if documents else Node(None, file)


def _yaml_error(error: yaml.MarkedYAMLError, text: str, file: str) -> Invalid:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    # The parser may notice a wrong kind of space only on the line after it.
    for suspect in (line, line - 1):
        for character, name in (("\t", "a tab"), ("\xa0", "a no-break space")):
            if character in _excerpt(text, suspect):
                cause = f"has {name}, where YAML needs plain spaces"
                return _syntax_error(cause, text, file, suspect)
    return _syntax_error(f"is not YAML: {error.problem}", text, file, line)


def _syntax_error(cause: str, text: str, file: str, line: int) -> Invalid:
    shown = _excerpt(text, line)
    return Invalid(f"{cause}, at: {shown}" if shown else cause, field=f"{file}:{line}")


def _excerpt(text: str, line: int) -> str:
    return "".join(text.split("\n")[line - 1 : line]).strip(" \r")[:80]


class _Anchored(NamedTuple):
    value: Any
    # How many values it holds, and how many levels deep they go.
    size: int
    levels: int


class _TreeBuilder:
    """Builds values from the YAML parser's events, and stops as soon as there are too many.

    An alias counts as all the values that it repeats, because a few lines of aliases can stand for
    billions. `yaml.compose` would build the whole file before anything could be counted, and it
    refuses a file that uses an anchor's name twice, which YAML allows.
    """

    def __init__(self, text: str, file: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        self._file = file
        self._values = 0
        self._anchors: dict[str, _Anchored] = {}

    def documents(self) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield self._value(next(self._events), 0)[0]

    def _value(self, event: Any, depth: int) -> tuple[Any, int]:
        """The value that begins with an event, and how many levels it has."""
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} names no anchor above it")
            value, size, levels = self._anchors[event.anchor]
            self._count_values(event, size, depth + levels)
            return value, levels
        values_before, levels = self._values, 0
        self._count_values(event, 1, depth)
        if not isinstance(event, yaml.ScalarEvent):
            value, levels = self._collection(event, depth)
        elif event.style:  # It is in quotes, or a block.
            value = event.value
        else:
            value = Plain(event.value)
            value.line = _line(event)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, self._values - values_before, levels)
        return value, levels

    def _collection(self, start: Any, depth: int) -> tuple[Any, int]:
        values, levels = [], 0
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            value, below = self._value(event, depth + 1)
            values.append(value)
            levels = max(levels, below + 1)
        if isinstance(start, yaml.MappingStartEvent):
            return Pairs(zip(values[::2], values[1::2], strict=True)), levels
        return values, levels

    def _count_values(self, event: Any, count: int, depth: int) -> None:
        self._values += count
        if self._values > MAX_VALUES:
            raise self._error(
                event, f"holds over {MAX_VALUES:,} values, counting what aliases repeat"
            )
        if depth > MAX_DEPTH:
            raise self._error(event, f"is nested over {MAX_DEPTH} levels deep")

    def _error(self, event: Any, cause: str) -> Invalid:
        return Invalid(cause, field=f"{self._file}:{_line(event)}")


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
