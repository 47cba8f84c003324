"""What callers may use as a name, an id, a unit or a note."""

import re
import secrets
import time
import unicodedata

from budgets.rules.errors import Invalid

MAX_NAME = 100
MAX_ID = 128
MAX_UNIT = 32
MAX_NOTE = 500

# Controls, lone surrogates, and the marks that reverse the text shown after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNIT = re.compile(rf"[a-z][a-z0-9_]{{0,{MAX_UNIT - 1}}}")
_last_microsecond = 0
_suffixes: list[str] = []


def clean_name(text: str, most: int = MAX_NAME) -> str:
    name = unicodedata.normalize("NFC", text.strip())
    if not name:
        raise Invalid("must not be empty")
    if len(name) > most:
        raise Invalid(f"must be at most {most} characters long")
    if found := _UNPRINTABLE.search(name):
        raise Invalid(f"must not hold the control character U+{ord(found[0]):04X}")
    return name


def clean_id(text: str) -> str:
    """An id is a name that also works as one segment of a URL's path."""
    name = clean_name(text, MAX_ID)
    if "/" in name or name in (".", ".."):
        raise Invalid('must not hold "/", or be "." or ".."')
    return name


def clean_unit(text: str) -> str:
    if not _UNIT.fullmatch(text):
        raise Invalid(
            f"a unit is up to {MAX_UNIT} lower-case letters, digits and underscores, "
            'and starts with a letter, such as "usd" or "tokens"'
        )
    return text


def clean_note(text: str) -> str:
    """Free text on one line. It may be empty."""
    if len(text) > MAX_NOTE:
        raise Invalid(f"must be at most {MAX_NOTE} characters long")
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def new_id() -> str:
    """Ids sort in the order that they were made, so a large index grows at one end."""
    global _last_microsecond
    _last_microsecond = max(time.time_ns() // 1000, _last_microsecond + 1)
    return f"{_last_microsecond:013x}{_random_suffix()}"


def _random_suffix() -> str:
    # Each draw from the system lets another thread take over the interpreter, so draw many at once.
    while True:
        try:
            return _suffixes.pop()
        except IndexError:
            _suffixes.extend(secrets.token_bytes(6 * 256).hex(" ", 6).split())
