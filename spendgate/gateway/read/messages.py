"""Decodes a body that has `messages`, but for those that earlier requests have had.

A conversation repeats all that was said with every call. Finding where each message ends, and
hashing its bytes, is far quicker than decoding it and knowing it by its values.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import msgspec

from budgets.pricing.usage import get, items
from budgets.rules.errors import Rejected
from spendgate.gateway.read import fields

# Each takes about 400 bytes, with its `Piece`. This is enough for 400 conversations of 200.
MAX_KNOWN = 100_000

_COMMA = re.compile(rb"\s*,\s*")
# It stands in for the known messages while the rest is decoded. No caller can know it.
_STAND_IN = secrets.token_hex()

# Each message that `fields.decode` has accepted, by the hash of its bytes: whether its role is
# "system". Python keys that hash with a secret, so no caller can make two alike.
_known: dict[int, bool] = {}


class _Split(msgspec.Struct):
    messages: list[msgspec.Raw]


_SPLITTER = msgspec.json.Decoder(_Split)


class Messages(list[Any]):
    """A known message stays as the bytes that it came in until it is looked at."""

    def __init__(self, messages: list[Any], hashes: list[int]) -> None:
        super().__init__(messages)
        self.hashes = hashes

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        if isinstance(message := super().__getitem__(place), msgspec.Raw):
            message = self[place] = fields.decode_value(bytes(message))
        return message

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Any]:
        return map(self.__getitem__, reversed(range(len(self))))


def decode(body: bytes) -> dict[str, Any]:
    """It gives and refuses just what `fields.decode` does."""
    fields.check_size(body)
    try:
        unread = _SPLITTER.decode(body).messages
    except (ValueError, RecursionError):
        return fields.decode_object(body)
    hashes = list(map(hash, map(bytes, unread)))
    skipped = len(list(takewhile(_known.__contains__, hashes)))
    if not (skipped and (content := _without_start(body, unread[:skipped]))):
        skipped, content = 0, fields.decode_object(body)
    new = content["messages"]
    _known.update(zip(hashes[skipped:], map(_is_of_system, new), strict=True))
    if len(_known) > MAX_KNOWN:
        _known.clear()
    content["messages"] = Messages(unread[:skipped] + new, hashes)
    return content


def of_system(content: dict[str, Any]) -> list[Any]:
    """The messages whose role is "system". It decodes no other that is known."""
    messages = items(content, "messages")
    if isinstance(messages, Messages):
        messages = [messages[n] for n, each in enumerate(messages.hashes) if _known.get(each, True)]
    return list(filter(_is_of_system, messages))


def _is_of_system(message: object) -> bool:
    return bool(get(message, "role") == "system")


def _without_start(body: bytes, texts: list[msgspec.Raw]) -> dict[str, Any] | None:
    """The body without these first messages. None if they cannot be cut out of it for certain."""
    start = body.find(texts[0])
    comma = _COMMA.match(body, start + len(texts[0]))
    cut = (comma[0] if comma else b",").join(texts)
    if body.startswith(cut, start):
        # An error is left to the whole body, so that it names the right line and column.
        with suppress(Rejected):
            rest = b'%b"%b"%b' % (body[:start], _STAND_IN.encode(), body[start + len(cut) :])
            content = fields.decode_object(rest)
            # Otherwise the same bytes were found in some other field.
            if items(content, "messages")[:1] == [_STAND_IN]:
                del content["messages"][0]
                return content
    return None
