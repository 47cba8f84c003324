"""OpenAI's Responses API."""

from typing import Any

from spendgate.gateway import bodies
from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import Call, Incoming
from spendgate.gateway.dialects.openai import generation
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.meters import StreamMeter

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def read(incoming: Incoming) -> Call:
    content, fields = bodies.parse(incoming.body, generation.GenerationFields)
    worst = generation.start_worst_case(content, fields, incoming.seller)
    worst.cap, worst.can_limit_searches = fields.max_output_tokens or None, True
    return Call(
        incoming.body,
        worst,
        ResponsesMeter(),
        asks_for_stream=bool(fields.stream),
        prompt=shared.add_request(worst, content, "input", fields.max_tool_calls),
        caches_unasked=True,
        can_be_followed=content.get("store") is not False,
        apply_bounds=_apply_bounds,
    )


def read_compaction(incoming: Incoming) -> Call:
    """Compaction reads a conversation and writes its summary. It takes no cap."""
    call = read(incoming)
    call.worst.cap, call.worst.searches = None, []
    call.apply_bounds, call.can_be_followed = None, False
    return call


def _apply_bounds(content: dict[str, Any], bounds: Bounds) -> None:
    if bounds.cap is not None:
        content["max_output_tokens"] = bounds.cap
    if bounds.searches is not None:
        content["max_tool_calls"] = bounds.searches


class ResponsesMeter(StreamMeter):
    def read(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            self.error = event.get("error") or event
            # This API's own error event has no "error", and a last event with usage may follow it.
            self.has_ended = "error" in event
        self.count_output(event.get("delta"))
        if isinstance(event.get("response"), dict):
            self.response = event["response"]
        if kind in _LAST_EVENTS:
            self.has_ended, self.has_final_usage = True, bool(self.response.get("usage"))
            self.error = self.response.get("error") or self.error
