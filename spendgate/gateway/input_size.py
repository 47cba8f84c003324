"""Estimates how many tokens a request's input is, without the provider's tokenizer."""

import hashlib
import json
import re
import string
from dataclasses import dataclass
from typing import Any

from budgets.pricing.usage import get

# Allowances in tokens, for input that the body's text does not show.
IMAGE = 5000
FILE = 50_000
STORED_ITEM = 5000
# A deferred tool is counted only from the call in which the conversation first refers to it.
DEFERRED_TOOL = 2000

_BLOCK_ALLOWANCES = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), IMAGE),
    **dict.fromkeys(("document", "file", "input_file", "input_audio", "input_video"), FILE),
    "image_generation_call": IMAGE,
    "item_reference": STORED_ITEM,
    "tool_reference": DEFERRED_TOOL,
}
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
_DATA_URL = re.compile(r"data:([\w.+-]*)[^,]{0,200};base64,")
_OPAQUE = re.compile(r"[A-Za-z0-9+/=_.-]{256}")
# Encrypted reasoning and the like are base64 of text that has three bytes or more to a token.
_OPAQUE_CHARACTERS_PER_TOKEN = 4

_LOWER_CASE = string.ascii_lowercase.encode()
_SPACE_AND_NOT_ASCII = b" " + bytes(range(128, 256))
# Roughly where tokenizers cut: a short word or a part of a long one, one or two marks, a run of
# white space, two bytes beyond ASCII, or any other byte. Some give each digit a token of its own.
_LIKELY_TOKEN = re.compile(
    rb" ?[A-Z]?[a-z]{1,6}| ?[!-/:-@\[-`{-~]{1,2}|\s{1,8}|[\x80-\xff]{1,2}|.", re.DOTALL
)
# No other thread runs during one search, so a long text is searched in slices.
_SLICE_BYTES = 64 * 1024
# For more than this, hashlib lets go of Python's global lock. Winning that back from the event loop
# after each message takes far longer than the hashing.
_HASHED_AT_ONCE = 2047


def most_tokens(text: str | bytes) -> int:
    """Errs high. A byte is 1/3 of a token in a-z, 2/3 as a space or beyond ASCII, else 1."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    dearer = data.translate(None, _LOWER_CASE)
    dearest = dearer.translate(None, _SPACE_AND_NOT_ASCII)
    return -(-(len(data) + len(dearer) + len(dearest)) // 3)


@dataclass(frozen=True, slots=True)
class Piece:
    """One part of a request's input, such as a message."""

    text: bytes
    # Tokens for the images, files and other encoded data that are left out of `text`.
    allowance: int
    digest: bytes
    digest_without_ids: bytes

    def most_tokens(self) -> int:
        return most_tokens(self.text) + 1 + self.allowance

    def likely_tokens(self) -> int:
        """Closer to a real count than `most_tokens`, and many times slower."""
        starts = range(0, len(self.text), _SLICE_BYTES)
        slices = (self.text[start : start + _SLICE_BYTES] for start in starts)
        return sum(_LIKELY_TOKEN.subn(b"", part)[1] for part in slices) + self.allowance


class InputReader:
    """Turns parts of one request into pieces, and notes what in them raises the input's price."""

    def __init__(self, *, numbers_are_tokens: bool = False) -> None:
        self.has_audio = False
        # The lifetime that each cache mark asks for, which is "" where it names none.
        self.cache_lifetimes: set[str] = set()
        self._numbers_are_tokens = numbers_are_tokens
        self._texts: list[str] = []
        self._encoded: list[str] = []
        self._ids: list[str] = []
        self._allowance = 0

    def piece(self, value: object) -> Piece:
        """Every name and value counts as text, but for cache marks and encoded data."""
        self._texts, self._encoded, self._ids, self._allowance = [], [], [], 0
        self._add(value, "", in_media=False)
        text = "\n".join(self._texts).encode(errors="replace")
        digest = hashlib.sha256()
        for start in range(0, len(text), _HASHED_AT_ONCE):
            digest.update(text[start : start + _HASHED_AT_ONCE])
        for data in self._encoded:
            digest.update(data.encode(errors="replace"))
        without_ids = digest.digest()
        if not self._ids:
            return Piece(text, self._allowance, without_ids, without_ids)
        ids = "\n".join(["", *self._ids]).encode(errors="replace")
        digest.update(ids)
        return Piece(text + ids, self._allowance, digest.digest(), without_ids)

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
        if allowance := self._allowance_of(block):
            self._allowance += allowance
            in_media = True
        elif kind == "text":
            in_media = False
        for name, value in block.items():
            if name in ("cache_control", "prompt_cache_breakpoint"):
                self._note_cache_mark(value)
                continue
            self._texts.append(name)
            if name in _FREE_FORM_FIELDS:
                self._texts.append(json.dumps(value, ensure_ascii=False))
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
        elif data_url := _DATA_URL.match(text):
            self._add_encoded(text, _media_allowance(data_url[1]), in_media=in_media)
        elif _OPAQUE.match(text):
            allowance = min(len(text) // _OPAQUE_CHARACTERS_PER_TOKEN, FILE)
            self._add_encoded(text, allowance, in_media=in_media)
        elif name in _ID_FIELDS:
            self._ids.append(text)
        else:
            self._texts.append(text)

    def _add_encoded(self, data: str, allowance: int, *, in_media: bool) -> None:
        self._encoded.append(data)
        # The image or file that holds it has an allowance already.
        if not in_media:
            self._allowance += allowance

    def _allowance_of(self, block: dict[str, Any]) -> int:
        """The allowance for a block that is an image or a file, and 0 for any other."""
        if isinstance(kind := block.get("type"), str):
            self.has_audio |= kind == "input_audio"
            return _BLOCK_ALLOWANCES.get(kind, 0)
        # Gemini's blocks have no type, and are known by these fields.
        if isinstance(media_type := block.get("mimeType") or block.get("mime_type"), str):
            self.has_audio |= media_type.startswith("audio")
            if media_type.startswith("text") and isinstance(data := block.get("data"), str):
                return len(data) * 3 // 4 + 1
            return _media_allowance(media_type)
        return FILE if "fileUri" in block or "file_uri" in block else 0

    def _plain_content(self, content: object) -> object:
        """A client turns a text into a list of one block to mark it, and later turns it back."""
        match content:
            case [{"type": "text", "text": str(text), **rest}] if rest.keys() <= {"cache_control"}:
                self._note_cache_mark(rest.get("cache_control"))
                return text
        return content

    def _note_cache_mark(self, mark: object) -> None:
        if mark:
            self.cache_lifetimes.add(ttl if isinstance(ttl := get(mark, "ttl"), str) else "")


def _media_allowance(media_type: str) -> int:
    return IMAGE if media_type.startswith("image") else FILE
