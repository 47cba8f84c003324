"""A request's input, cut into the pieces by which it is sized and known again."""

import hashlib
import marshal
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec

from budgets.pricing.usage import get
from spendgate.gateway.bound.text_tokens import likely_tokens
from spendgate.gateway.read import stored_things
from spendgate.gateway.read.messages import MAX_KNOWN, Messages

# Inside an image or a file, these fields hold its data or say where that is.
_MEDIA_FIELDS = ("data", "file_data", "image_url", "url")
# The model reads these as text, even where they look like an image. So too a tool call's input.
_FREE_FORM_FIELDS = frozenset(
    {"input", "input_schema", "input_examples", "parameters", "schema", "args", "response"}
    | {"parametersJsonSchema", "responseJsonSchema", "responseSchema"}
)
# The model reads these strings as text, even where they look like encoded data.
_TEXT_FIELDS = frozenset(
    {"", "text", "content", "output", "arguments", "instructions", "system", "prompt", "thinking"}
    | {"description", "name", "title", "context", "refusal", "code", "stdout", "stderr"}
)
# These differ from one tool call to the next, even where the calls are the same.
_ID_FIELDS = frozenset({"id", "call_id", "tool_call_id", "tool_use_id"})
_DATA_URL = re.compile(r"data:[^,]{0,200};base64,")
_OPAQUE = re.compile(r"[A-Za-z0-9+/=_.-]{256}")
# For more than this, hashlib lets go of Python's global lock. Winning that back from the event loop
# after each message takes far longer than the hashing.
_HASHED_AT_ONCE = 2047
# What in a piece raises the price of the input: this, or the lifetime that a cache mark asks for.
AUDIO = "audio"


class Media(NamedTuple):
    """A block that the model does not read as the text that the request shows."""

    # The most that it can come to. None means that only the context window bounds it.
    tokens: int | None
    is_audio: bool = False


HIDDEN = Media(None)


class ToolCall(NamedTuple):
    name: object
    arguments: object
    # Only the Responses API lets a request leave out a call, so only there are ids needed.
    call_id: object = None


class ToolResult(NamedTuple):
    content: object
    call_id: object = None


class ToolUse(NamedTuple):
    """What one message has of tools."""

    calls: Sequence[ToolCall] = ()
    results: Sequence[ToolResult] = ()
    is_the_models: bool = False


class Piece(NamedTuple):
    """One part of a request's input, such as a message."""

    # It is left out of a piece that is known from an earlier request.
    text: bytes = b""
    text_bytes: int = 0
    likely_text_tokens: int = 0
    # The rest of it is no text: images and clips, at the most that they come to,
    media_tokens: int = 0
    # the bytes of encrypted reasoning and the like,
    sealed_bytes: int = 0
    # and files, or anything else whose size the request does not show.
    is_hidden: bool = False
    marks: tuple[str, ...] = ()
    digest: bytes = b""
    digest_without_ids: bytes = b""
    may_name_files: bool = True

    @classmethod
    def of(cls, text: bytes, media_tokens: int = 0) -> "Piece":
        return cls(text, len(text), likely_tokens(text), media_tokens)


# By a hash of their values. Python keys that hash with a secret, so no caller can make two alike.
KnownPieces = dict[int, Piece]


def _hashes(values: Sequence[Any]) -> list[int]:
    if isinstance(values, Messages):
        return values.hashes
    # Version 2 of marshal escapes nothing, and equal values come out equal.
    return [hash(marshal.dumps(value, 2)) for value in values]


@dataclass(slots=True)
class Prompt:
    """A request's input, in the order in which a conversation grows."""

    # The instructions, tools and options, which usually stay the same from call to call.
    head: Piece = field(default_factory=Piece)
    messages: list[Piece] = field(default_factory=list)
    # Fields that the model does not read. They stand in for what a provider puts round a prompt.
    options: Piece = field(default_factory=Piece)
    # What the provider adds for the request's tools.
    added_tokens: int = 0
    # The id of a stored answer that the messages follow.
    follows: str = ""
    # A part of the input is stored at the provider, where the gateway cannot see it change.
    has_stored_input: bool = False
    # The ids that it names of conversations and answers, and of single items in those.
    stored_ids: list[str] = field(default_factory=list)
    item_ids: list[str] = field(default_factory=list)
    # False if its pieces have shown that it names no file, which saves searching all of it.
    may_name_files: bool = True

    # The decoded body, and the messages in it. An upload has neither.
    content: dict[str, Any] = field(default_factory=dict)
    decoded: Sequence[Any] = ()
    # Set if it can be part of a conversation.
    tool_use: Callable[[Any], ToolUse] | None = None

    def needs_stored_things(self) -> bool:
        """Whether only the provider that it was sent to has all of it."""
        names_some = self.stored_ids or self.item_ids or stored_things.are_named_in(self.content)
        # Responses has the id of a stored prompt where other routes have a text.
        return bool(names_some) or isinstance(self.content.get("prompt"), dict)


class InputReader:
    """Turns parts of one request into pieces, and notes what in them raises the input's price."""

    def __init__(
        self,
        media_in: Callable[[dict[str, Any]], Media | None] = lambda block: None,
        known: KnownPieces | None = None,
        *,
        numbers_are_tokens: bool = False,
    ) -> None:
        """A conversation repeats nearly all of its last request, which `known` saves reading."""
        # Those of all its pieces. A cache mark that names no lifetime is "".
        self.marks: set[str] = set()
        self.may_name_files = False
        self._media_in, self._numbers_are_tokens = media_in, numbers_are_tokens
        self._known, self._rules = known, hash((media_in, numbers_are_tokens))

    def piece(self, value: Any) -> Piece:
        return self.pieces([value])[0]

    def pieces(self, values: Sequence[Any]) -> list[Piece]:
        if (known := self._known) is None:
            pieces = list(map(self._read, values))
        else:
            keys = [each ^ self._rules for each in _hashes(values)]
            pieces = [
                known.get(key) or self._read_new(values[place], key, known)
                for place, key in enumerate(keys)
            ]
        self.may_name_files |= any(map(attrgetter("may_name_files"), pieces))
        self.marks.update(*map(attrgetter("marks"), pieces))
        return pieces

    def _read_new(self, value: object, key: int, known: KnownPieces) -> Piece:
        may_name_files = stored_things.may_name_files(msgspec.json.encode(value))
        piece = self._read(value)._replace(may_name_files=may_name_files)
        if len(known) >= MAX_KNOWN:
            known.clear()
        known[key] = piece._replace(text=b"")
        return piece

    def _read(self, value: object) -> Piece:
        """Every name and value counts as text, but for cache marks and encoded data."""
        self._texts: list[str] = []
        self._encoded: list[str] = []
        self._ids: list[str] = []
        self._marks: set[str] = set()
        self._media_tokens, self._sealed_bytes, self._is_hidden = 0, 0, False
        self._add(value, "", in_media=False)
        text = "\n".join([*self._texts, ""]).encode()
        digest = hashlib.sha256()
        for start in range(0, len(text), _HASHED_AT_ONCE):
            digest.update(text[start : start + _HASHED_AT_ONCE])
        for data in self._encoded:
            digest.update(data.encode())
        without_ids = with_ids = digest.digest()[:16]
        if ids := "\n".join(self._ids).encode():
            digest.update(ids)
            text, with_ids = text + ids, digest.digest()[:16]
        rest = self._media_tokens, self._sealed_bytes, self._is_hidden, tuple(self._marks)
        return Piece(text, len(text), likely_tokens(text), *rest, with_ids, without_ids)

    def _add(self, value: object, name: str, *, in_media: bool) -> None:
        if isinstance(value, str):
            self._add_string(value, name, in_media=in_media)
        elif isinstance(value, dict):
            self._add_object(value, in_media=in_media)
        elif isinstance(value, list):
            for item in value:
                self._add(item, name, in_media=in_media)
        else:
            # An empty text still counts as one token, for the line break after it.
            self._texts.append("" if self._numbers_are_tokens else str(value))

    def _add_object(self, block: dict[str, Any], *, in_media: bool) -> None:
        kind = block.get("type")
        if kind == "text":
            in_media = False
        elif media := self._media_in(block):
            self._media_tokens += media.tokens or 0
            self._is_hidden |= media.tokens is None
            if media.is_audio:
                self._marks.add(AUDIO)
            in_media = True
        for name, value in block.items():
            if name in ("cache_control", "prompt_cache_breakpoint"):
                self._note_cache_mark(value)
                continue
            self._texts.append(name)
            if name in _FREE_FORM_FIELDS:
                self._texts.append(
                    msgspec.json.format(msgspec.json.encode(value), indent=0).decode()
                )
            elif kind == "text" and isinstance(value, str):
                self._texts.append(value)
            elif name == "content":
                self._add(self._plain_content(value), name, in_media=in_media)
            else:
                self._add(value, name, in_media=in_media)

    def _add_string(self, text: str, name: str, *, in_media: bool) -> None:
        if in_media and name in _MEDIA_FIELDS:
            self._encoded.append(text)
        elif name in _TEXT_FIELDS or " " in text:
            self._texts.append(text)
        elif _DATA_URL.match(text):
            self._encoded.append(text)
            # It is a file in a kind of block that the gateway does not know.
            self._is_hidden |= not in_media
        elif _OPAQUE.match(text):
            self._encoded.append(text)
            self._sealed_bytes += 0 if in_media else len(text) * 3 // 4
        elif name in _ID_FIELDS:
            self._ids.append(text)
        else:
            self._texts.append(text)

    def _plain_content(self, content: object) -> object:
        """A client turns a text into a list of one block to mark it, and later turns it back."""
        match content:
            case [{"type": "text", "text": str(text), **rest}] if rest.keys() <= {"cache_control"}:
                self._note_cache_mark(rest.get("cache_control"))
                return text
        return content

    def _note_cache_mark(self, mark: object) -> None:
        if mark:
            self._marks.add(ttl if (ttl := get(mark, "ttl")) in ("1h", "12h") else "")
