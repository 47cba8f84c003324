"""OpenAI's Responses API."""

from typing import Any

from spendgate.gateway import bodies
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.dialects.openai import generation
from spendgate.gateway.meters import StreamMeter

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def read(body: bytes) -> Call:
    content, fields = bodies.parse(body, generation.GenerationFields)
    worst = generation.worst_case(content, fields, fields.max_output_tokens or None)
    return Call(body, worst, ResponsesMeter(), bool(fields.stream))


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
