"""OpenAI's Chat Completions API."""

import json
from typing import Any

from budgets.pricing.usage import get, items
from spendgate.gateway import bodies
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.dialects.openai import generation
from spendgate.gateway.meters import StreamMeter
from spendgate.gateway.reservation import tokens_in


class ChatFields(generation.GenerationFields):
    stream_options: dict[str, Any] | None = None


def read(body: bytes) -> Call:
    content, fields = bodies.parse(body, ChatFields)
    worst = generation.worst_case(content, fields, _cap(content, fields))
    worst.choices = fields.n or 1
    has_asked_for_usage = (fields.stream_options or {}).get("include_usage") is True
    if fields.stream and not has_asked_for_usage:
        return Call(_asking_for_usage(body, content), worst, ChatMeter(hides_usage=True), True)
    return Call(body, worst, ChatMeter(), bool(fields.stream))


def _cap(content: dict[str, Any], fields: ChatFields) -> int | None:
    cap = max(fields.max_tokens or 0, fields.max_completion_tokens or 0)
    # The part of a prediction that is not used is billed as output.
    predicted = tokens_in(str(content["prediction"])) if content.get("prediction") else 0
    return cap + predicted if cap else None


def _asking_for_usage(body: bytes, content: dict[str, Any]) -> bytes:
    """A chat stream reports its usage only when asked."""
    if "stream_options" not in content:
        return body.rstrip()[:-1] + b',"stream_options":{"include_usage":true}}'
    options = {**(content["stream_options"] or {}), "include_usage": True}
    return json.dumps(content | {"stream_options": options}, separators=(",", ":")).encode()


class ChatMeter(StreamMeter):
    def __init__(self, *, hides_usage: bool = False) -> None:
        super().__init__()
        # The gateway asked for the usage chunk. Code that did not expect one fails on it.
        self._hides_usage = hides_usage

    def read(self, event: dict[str, Any]) -> None:
        if event.get("error") or event.get("type") == "error":
            self.error, self.has_ended = event.get("error") or event, "error" in event
        self.keep(event, "model", "service_tier", "usage")
        choices = items(event, "choices")
        for choice in choices:
            self.count_output(get(choice, "delta"))
        if event.get("usage"):
            # Some providers send a running count with every chunk.
            self.has_final_usage = all(get(choice, "finish_reason") for choice in choices)
            if self._hides_usage and not choices:
                self.hide_event()
