"""OpenAI's Chat Completions API."""

from functools import partial
from typing import Any

from budgets.pricing.usage import get, items, of_chunk
from spendgate.gateway import bodies
from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import Call, Incoming
from spendgate.gateway.dialects.openai import generation
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.input_size import most_tokens
from spendgate.gateway.meters import StreamMeter

_CAPS = ("max_tokens", "max_completion_tokens")
_IGNORES_MAX_COMPLETION_TOKENS = ("deepseek",)
# These refuse `max_tokens` for their reasoning models. Everywhere else it is the safer name.
_NEEDS_MAX_COMPLETION_TOKENS = ("openai", "azure")


class ChatFields(generation.GenerationFields):
    stream_options: dict[str, Any] | None = None


def read(incoming: Incoming) -> Call:
    content, fields = bodies.parse(incoming.body, ChatFields)
    worst = generation.start_worst_case(content, fields, incoming.seller)
    worst.cap, worst.choices = _cap(fields, incoming.seller), fields.n or 1
    if content.get("prediction"):
        # The part of a prediction that is not used is billed as output.
        worst.beyond_cap += most_tokens(str(content["prediction"]))
    has_asked_for_usage = (fields.stream_options or {}).get("include_usage") is True
    adds_usage = bool(fields.stream) and not has_asked_for_usage
    return Call(
        _asking_for_usage(incoming.body, content) if adds_usage else incoming.body,
        worst,
        ChatMeter(hides_usage=adds_usage),
        asks_for_stream=bool(fields.stream),
        prompt=shared.add_request(worst, content, "messages", fields.max_tool_calls),
        caches_unasked=True,
        apply_bounds=partial(_apply_bounds, seller=incoming.seller),
    )


def _cap(fields: ChatFields, seller: str) -> int | None:
    if seller in _IGNORES_MAX_COMPLETION_TOKENS:
        return fields.max_tokens or None
    return max(fields.max_tokens or 0, fields.max_completion_tokens or 0) or None


def _apply_bounds(content: dict[str, Any], bounds: Bounds, seller: str) -> None:
    if bounds.cap is None:
        return
    names = {name for name in _CAPS if content.get(name)}
    if not names or seller in _IGNORES_MAX_COMPLETION_TOKENS:
        needs_new_name = seller in _NEEDS_MAX_COMPLETION_TOKENS
        names.add("max_completion_tokens" if needs_new_name else "max_tokens")
    for name in names:
        content[name] = min(content.get(name) or bounds.cap, bounds.cap)


def _asking_for_usage(body: bytes, content: dict[str, Any]) -> bytes:
    """A chat stream reports its usage only when asked."""
    if "stream_options" not in content:
        return body.rstrip()[:-1] + b',"stream_options":{"include_usage":true}}'
    options = {**(content["stream_options"] or {}), "include_usage": True}
    return bodies.encode(content | {"stream_options": options})


class ChatMeter(StreamMeter):
    def __init__(self, *, hides_usage: bool = False) -> None:
        super().__init__()
        # The gateway asked for the usage chunk. Code that did not expect one fails on it.
        self._hides_usage = hides_usage

    def read(self, event: dict[str, Any]) -> None:
        if event.get("error") or event.get("type") == "error":
            self.error, self.has_ended = event.get("error") or event, "error" in event
        self.keep(event, "model", "service_tier")
        choices = items(event, "choices")
        for choice in choices:
            self.count_output(get(choice, "delta"))
        if usage := of_chunk(event):
            self.response["usage"] = usage
            # Some providers send a running count with every chunk.
            self.has_final_usage = all(get(choice, "finish_reason") for choice in choices)
            if self._hides_usage and not choices:
                self.hide_event()
