"""Reads a Messages answer."""

from typing import Any

from pydantic_core import to_json

from budgets.pricing.usage import get
from spendgate.gateway.apis.anthropic.jobs import files_written
from spendgate.gateway.apis.error import Error
from spendgate.gateway.usage.meter import Meter

_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class MessagesMeter(Meter):
    signs = (b"message_", b"error", b"_tool_use", b"_tool_result")

    def read_event(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "content_block_delta":
            self.count_output(event.get("delta"))
        elif kind == "content_block_start":
            self.tool_uses += get(event, "content_block", "type") in (
                "server_tool_use",
                "mcp_tool_use",
            )
            self.files_written += files_written({"content": [event.get("content_block")]})
        elif kind == "message_start":
            self.keep(event.get("message"), "id", "model", "usage")
        elif kind == "message_delta":
            self.keep(event.get("delta"), "stop_reason", "stop_details")
            self.hit_cap = self.response.get("stop_reason") == "max_tokens"
            if isinstance(event.get("usage"), dict):
                self._add_usage(event["usage"])
        elif kind == "message_stop":
            self.has_ended = True
        elif kind == "error" or event.get("error"):
            self.error, self.has_ended = event.get("error") or event, True

    def read_whole(self, content: object, size: int) -> None:
        super().read_whole(content, size)
        self.hit_cap = get(content, "stop_reason") == "max_tokens"
        self.files_written = files_written(content)

    @property
    def names_tier_or_region(self) -> bool:
        return get(self.response, "usage", "inference_geo") not in (None, "not_available")

    def error_event(self, error: Error, body: dict[str, Any]) -> bytes:
        return b"event: error\ndata: %s\n\n" % to_json(body)

    def _add_usage(self, usage: dict[str, Any]) -> None:
        """The counts are cumulative, and those that are null stand as they were."""
        counts = {name: value for name, value in usage.items() if value is not None}
        if not any(counts.get(name) for name in _INPUT_COUNTS):
            # Some relays send zeros in place of nulls. No call has no input.
            left_out = (*_INPUT_COUNTS, "cache_creation")
            counts = {name: value for name, value in counts.items() if name not in left_out}
        before = self.response.get("usage")
        self.response["usage"] = before | counts if isinstance(before, dict) else counts
        self.has_final_usage = True
