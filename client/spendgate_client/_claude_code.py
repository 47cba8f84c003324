"""Finds Claude Code's results in a command's output, as `json` or `stream-json` prints them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from spendgate_client._costs import CostOptions

MAX_BYTES = 32 * 1024 * 1024
COST = "total_cost_usd"
TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


class Results:
    def __init__(self) -> None:
        self._found: list[dict[str, Any]] = []
        self._unread = bytearray()

    def feed(self, chunk: bytes) -> None:
        self._unread += chunk
        if len(self._unread) > MAX_BYTES:
            lines, _, self._unread = self._unread.rpartition(b"\n")
            self._read_lines(lines)
            del self._unread[MAX_BYTES:]

    def costs(self, *, per_call: bool) -> list[CostOptions]:
        """One for each result. Its dollars are its session's running total, unless `per_call`."""
        if not self._read(self._unread):
            self._read_lines(self._unread)
        self._unread.clear()
        return [_cost(result, per_call) for result in self._found]

    def _read_lines(self, lines: bytearray) -> None:
        for line in lines.split(b"\n"):
            self._read(line)

    def _read(self, text: bytearray) -> bool:
        if COST.encode() in text:
            with suppress(ValueError, RecursionError):
                self._found += _results_in(json.loads(text))
                return True
        return False


def _results_in(printed: object) -> Iterator[dict[str, Any]]:
    for message in printed if isinstance(printed, list) else [printed]:
        if isinstance(message, dict) and message.get("type") == "result" and COST in message:
            yield message


def _cost(result: dict[str, Any], per_call: bool) -> CostOptions:
    usage = result.get("usage")
    counts = [usage.get(name) for name in TOKENS] if isinstance(usage, dict) else []
    return {
        "usd": result[COST],
        "tokens": sum(count for count in counts if isinstance(count, int)),
        "session": None if per_call else result.get("session_id"),
        "provider": "anthropic",
    }
