"""Watches a provider's answer go by, and keeps what is needed to price it."""

import json
from abc import ABC, abstractmethod
from typing import Any

from spendgate.gateway.input_size import most_tokens


def decoded(data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


class StreamMeter(ABC):
    """Splits a stream into events. Each API has a subclass that knows what they mean."""

    # Whether the text that went by, and the time, say how much of a broken stream was made.
    can_estimate = True

    def __init__(self) -> None:
        self._unfinished = bytearray()
        self._is_hiding = False
        # In the shape of a whole response.
        self.response: dict[str, Any] = {}
        self.has_final_usage = False
        self.has_ended = False
        self.error: object = None
        # Estimated from the text that has gone by.
        self.output_tokens = 0

    def feed(self, chunk: bytes, *, is_last: bool) -> bytes:
        """Returns what to pass on: every whole line."""
        self._unfinished += chunk
        if not (is_last or b"\n" in chunk):
            return b""
        end = len(self._unfinished) if is_last else self._unfinished.rfind(b"\n") + 1
        lines = bytes(self._unfinished[:end]).splitlines(keepends=True)
        del self._unfinished[:end]
        return b"".join(line for line in lines if self._passes(line))

    def _passes(self, line: bytes) -> bool:
        was_hiding, self._is_hiding = self._is_hiding, False
        if not line.startswith(b"data:"):
            return not (was_hiding and line.isspace())
        data = line[5:].strip()
        if data == b"[DONE]":
            self.has_ended, self.has_final_usage = True, bool(self.response.get("usage"))
        elif isinstance(event := decoded(data), dict):
            self.read(event)
        return not self._is_hiding

    @abstractmethod
    def read(self, event: dict[str, Any]) -> None:
        """Take note of one event's usage, output, error or end."""

    def whole_answer(self, content: object) -> object:
        """What to price, for an answer that did not come as a stream."""
        return content

    def hide_event(self) -> None:
        """Keep the event that is being read from the caller."""
        self._is_hiding = True

    def keep(self, source: object, *names: str) -> None:
        if isinstance(source, dict):
            for name in names:
                if value := source.get(name):
                    self.response[name] = value

    def count_output(self, delta: object) -> None:
        if isinstance(delta, str):
            self.output_tokens += most_tokens(delta)
        elif isinstance(delta, list):
            for item in delta:
                self.count_output(item)
        elif isinstance(delta, dict):
            for name, value in delta.items():
                if name not in ("type", "role", "signature"):
                    self.count_output(value)
