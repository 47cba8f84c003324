"""Watches a provider's answer go by, and keeps what is needed to price it."""

import json
from typing import Any

from budgets.pricing.usage import get, items
from spendgate.gateway.reservation import tokens_in


def decoded(data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


class StreamMeter:
    """Reads the events of any of the three APIs that stream."""

    def __init__(self, *, hides_usage: bool) -> None:
        # The gateway asked for the usage chunk. Code that did not expect one fails on it.
        self._hides_usage = hides_usage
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
            self._read(event)
        return not self._is_hiding

    def _read(self, event: dict[str, Any]) -> None:
        kind = str(event.get("type"))
        if kind == "error" or event.get("error"):
            self.error = event.get("error") or event
            # Responses' own error event has no "error", and a last event with usage may follow it.
            self.has_ended = "error" in event
        if kind.startswith("response."):
            self._read_responses(kind, event)
        elif "choices" in event or "type" not in event:
            self._read_chat(event)
        else:
            self._read_messages(kind, event)

    def _read_chat(self, event: dict[str, Any]) -> None:
        self._keep(event, "model", "service_tier", "usage")
        choices = items(event, "choices")
        for choice in choices:
            self._count(get(choice, "delta"))
        if event.get("usage"):
            # Some providers send a running count with every chunk.
            self.has_final_usage = not choices or all(get(c, "finish_reason") for c in choices)
            self._is_hiding = self._hides_usage and not choices

    def _read_responses(self, kind: str, event: dict[str, Any]) -> None:
        self._count(event.get("delta"))
        if isinstance(event.get("response"), dict):
            self.response = event["response"]
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self.has_ended, self.has_final_usage = True, bool(self.response.get("usage"))
            self.error = self.response.get("error") or self.error

    def _read_messages(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "message_start":
            self._keep(event.get("message"), "model", "usage")
        elif kind == "content_block_delta":
            self._count(event.get("delta"))
        elif kind == "message_delta" and isinstance(event.get("usage"), dict):
            # The counts are cumulative, and those that are null stand as they were.
            counts = {name: value for name, value in event["usage"].items() if value is not None}
            before = self.response.get("usage")
            self.response["usage"] = before | counts if isinstance(before, dict) else counts
            self.has_final_usage = True
        elif kind == "message_stop":
            self.has_ended = True

    def _keep(self, source: object, *names: str) -> None:
        self.response |= {name: value for name in names if (value := get(source, name))}

    def _count(self, delta: object) -> None:
        if isinstance(delta, str):
            self.output_tokens += tokens_in(delta)
        elif isinstance(delta, list):
            for item in delta:
                self._count(item)
        elif isinstance(delta, dict):
            for name, value in delta.items():
                if name not in ("type", "role", "signature"):
                    self._count(value)
