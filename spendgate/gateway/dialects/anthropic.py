"""Anthropic's Messages API."""

from typing import Any

from budgets.pricing.usage import get, items
from spendgate.gateway import bodies
from spendgate.gateway.bodies import Label
from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import SEGMENT, Call, Dialect, Error, Incoming, Route, Target
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.meters import StreamMeter
from spendgate.gateway.reservation import DEFAULT_SEARCHES

_BILLING_BLOCK = "x-anthropic-billing-header:"
_LONGEST_BILLING_BLOCK = 1000


class MessagesFields(shared.ModelFields):
    speed: Label | None = None


def read_messages(incoming: Incoming) -> Call:
    content, fields = bodies.parse(incoming.body, MessagesFields)
    worst = shared.start_worst_case(content, fields, fields.speed)
    worst.cap = fields.max_tokens
    worst.can_limit_searches = worst.rereads_input = True
    if system := items(content, "system"):
        content["system"] = [block for block in system if not _is_billing_block(block)]
    return Call(
        incoming.body,
        worst,
        MessagesMeter(),
        asks_for_stream=bool(fields.stream),
        prompt=shared.add_request(worst, content, "messages", max_tool_calls=None),
        apply_bounds=_apply_bounds,
    )


def _is_billing_block(block: object) -> bool:
    """Claude Code starts with a line about itself, which changes and which no model reads."""
    text = str(get(block, "text"))
    return text.startswith(_BILLING_BLOCK) and len(text) <= _LONGEST_BILLING_BLOCK


def _apply_bounds(content: dict[str, Any], bounds: Bounds) -> None:
    if bounds.cap is not None:
        content["max_tokens"] = bounds.cap
    if bounds.searches is not None:
        for tool in filter(shared.is_search_tool, items(content, "tools")):
            asked = shared.positive_number(tool, "max_uses") or DEFAULT_SEARCHES
            tool["max_uses"] = min(asked, bounds.searches)


class MessagesMeter(StreamMeter):
    def read(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "message_start":
            self.keep(event.get("message"), "model", "usage")
        elif kind == "content_block_delta":
            self.count_output(event.get("delta"))
        elif kind == "message_delta" and isinstance(event.get("usage"), dict):
            self.keep(event.get("delta"), "stop_reason", "stop_details")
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

    def find(self, method: str, path: str) -> Target | None:
        """Vercel's AI SDK takes a base address to include the version, and so leaves it out."""
        return super().find(method, path) or super().find(method, f"v1/{path}")

    def key_header(self, key: str, came_in: str) -> tuple[str, str]:
        if came_in == "x-api-key":
            return "x-api-key", key
        return "authorization", f"Bearer {key}"

    def error_body(self, error: Error) -> dict[str, Any]:
        return {"type": "error", "error": shared.error_object(error), "request_id": None}

    def is_out_of_credit(self, error: object) -> bool:
        return shared.is_out_of_credit(error)
