"""Anthropic's Messages API."""

from typing import Any

from spendgate.gateway import bodies
from spendgate.gateway.bodies import Label
from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import SEGMENT, Call, Dialect, Error, Route
from spendgate.gateway.meters import StreamMeter


class MessagesFields(shared.ModelFields):
    speed: Label | None = None


def read_messages(body: bytes) -> Call:
    content, fields = bodies.parse(body, MessagesFields)
    worst = shared.start_worst_case(content, fields, fields.speed)
    worst.cap = fields.max_tokens
    shared.add_request(worst, content, max_tool_calls=None)
    return Call(body, worst, MessagesMeter(), bool(fields.stream))


class MessagesMeter(StreamMeter):
    def read(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "message_start":
            self.keep(event.get("message"), "model", "usage")
        elif kind == "content_block_delta":
            self.count_output(event.get("delta"))
        elif kind == "message_delta" and isinstance(event.get("usage"), dict):
            # The counts are cumulative, and those that are null stand as they were.
            counts = {name: value for name, value in event["usage"].items() if value is not None}
            before = self.response.get("usage")
            self.response["usage"] = before | counts if isinstance(before, dict) else counts
            self.has_final_usage = True
        elif kind == "message_stop":
            self.has_ended = True
        elif kind == "error" or event.get("error"):
            self.error, self.has_ended = event.get("error") or event, True


class Anthropic(Dialect):
    name = "anthropic"
    routes = (
        Route("POST", "messages", read_messages),
        Route("POST", "messages/count_tokens"),
        Route("GET", f"models(/{SEGMENT})?"),
    )

    def key_header(self, key: str, came_in: str) -> tuple[str, str]:
        if came_in == "x-api-key":
            return "x-api-key", key
        return "authorization", f"Bearer {key}"

    def error_body(self, error: Error) -> dict[str, Any]:
        return {"type": "error", "error": shared.error_object(error), "request_id": None}

    def is_out_of_credit(self, error: object) -> bool:
        return shared.is_out_of_credit(error)
