"""Finds JSON messages in a command's output, whether it prints one document or one a line."""

import json
from contextlib import suppress

from spendgate_client._http import Json

MAX_BYTES = 32 * 1024 * 1024


class PrintedJson:
    """Only text that holds one of the `markers` is parsed, since most output is something else."""

    def __init__(self, *markers: str) -> None:
        self._markers = [marker.encode() for marker in markers]
        self._found: list[Json] = []
        self._unread = bytearray()

    def feed(self, chunk: bytes) -> None:
        self._unread += chunk
        if len(self._unread) > MAX_BYTES:
            lines, _, self._unread = self._unread.rpartition(b"\n")
            self._read_lines(lines)
            del self._unread[MAX_BYTES:]

    def messages(self) -> list[Json]:
        """All that were found. Call it once the output has ended."""
        if not self._read(self._unread):
            self._read_lines(self._unread)
        self._unread.clear()
        return self._found

    def _read_lines(self, lines: bytearray) -> None:
        for line in lines.split(b"\n"):
            self._read(line)

    def _read(self, text: bytearray) -> bool:
        if any(marker in text for marker in self._markers):
            with suppress(ValueError, RecursionError):
                printed = json.loads(text)
                items = printed if isinstance(printed, list) else [printed]
                self._found += [item for item in items if isinstance(item, dict)]
                return True
        return False


def sum_of_counts(usage: object, names: tuple[str, ...]) -> int:
    """A command may print anything, so whatever is not a count is left out."""
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int))
