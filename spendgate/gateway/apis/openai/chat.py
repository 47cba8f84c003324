"""OpenAI's Chat Completions API."""

from functools import partial
from typing import Any

from budgets.pricing.usage import get, items, of_chunk
from spendgate.gateway.apis.base import Counting, Incoming, ModelRequest
from spendgate.gateway.apis.openai import adapting, generation, tools
from spendgate.gateway.apis.shared import request as shared
from spendgate.gateway.bound.worst_case import Bounds
from spendgate.gateway.read import fields
from spendgate.gateway.read.prompt import Prompt
from spendgate.gateway.usage.meter import Meter

_CAPS = ("max_tokens", "max_completion_tokens")
_IGNORES_MAX_COMPLETION_TOKENS = ("deepseek",)
# These refuse `max_tokens` for their reasoning models. Everywhere else it is the safer name.
_NEEDS_MAX_COMPLETION_TOKENS = ("openai", "azure")


class ChatFields(generation.GenerationFields):
    stream_options: dict[str, Any] | None = None


def read(incoming: Incoming) -> tuple[ModelRequest, Prompt]:
    content = incoming.with_messages()
    given = fields.fields_of(content, ChatFields)
    worst = generation.start_worst_case(content, given, incoming.seller)
    worst.cap, worst.choices = _cap(given, incoming.seller), given.n or 1
    if content.get("prediction"):
        # The part of a prediction that is not used is billed as output.
        worst.beyond_cap += len(fields.encode({"": content["prediction"]}))
    tools.add_to(worst, given.tools or [], None, can_be_limited=False)
    prompt = shared.read_prompt(
        incoming, worst, content, "messages", given.tools or [], tools.use_in_chat
    )
    prompt.added_tokens += generation.add_search(worst, content)
    adds_usage = bool(given.stream) and get(given.stream_options, "include_usage") is not True
    ask_for_usage = partial(_ask_for_usage, has_options="stream_options" in content)
    asked = ModelRequest(
        worst,
        partial(ChatMeter, hides_usage=adds_usage),
        is_stream=bool(given.stream),
        write_bounds=partial(_write_bounds, seller=incoming.seller),
        counting=_FILE_COUNTING if _has_only_files_hidden(prompt) else None,
        ask_for_usage=ask_for_usage if adds_usage else None,
        rename_cap=_rename_cap,
        adapt=adapting.adapt if worst.output_kind == "output" else None,
        caches_unasked=True,
    )
    return asked, prompt


def _cap(given: ChatFields, seller: str) -> int | None:
    if seller in _IGNORES_MAX_COMPLETION_TOKENS:
        return given.max_tokens or None
    return max(given.max_tokens or 0, given.max_completion_tokens or 0) or None


def _write_bounds(content: dict[str, Any], bounds: Bounds, seller: str) -> None:
    names = {name for name in _CAPS if content.get(name)}
    if not names or seller in _IGNORES_MAX_COMPLETION_TOKENS:
        needs_new_name = seller in _NEEDS_MAX_COMPLETION_TOKENS
        names.add("max_completion_tokens" if needs_new_name else "max_tokens")
    for name in names:
        content[name] = min(content.get(name) or bounds.cap, bounds.cap)


def _rename_cap(content: dict[str, Any]) -> None:
    sent, other = _CAPS if content.get("max_tokens") else _CAPS[::-1]
    content[other] = content.pop(sent)


def _ask_for_usage(body: bytes, has_options: bool) -> bytes:
    if not has_options:
        return fields.with_field(body, "stream_options", {"include_usage": True})
    content = fields.for_editing(body)
    content["stream_options"] = {**(content["stream_options"] or {}), "include_usage": True}
    return fields.encode(content)


def _has_only_files_hidden(prompt: Prompt) -> bool:
    hidden = [prompt.decoded[n] for n, piece in enumerate(prompt.messages) if piece.is_hidden]
    parts = [part for message in hidden for part in items(message, "content")]
    kinds = {str(get(part, "type")) for part in parts}
    return "file" in kinds and kinds <= {"file", "text", "image_url"} and not prompt.head.is_hidden


def _files_as_input(content: dict[str, Any]) -> dict[str, Any]:
    parts = (part for each in items(content, "messages") for part in items(each, "content"))
    files = [get(part, "file") for part in parts if get(part, "type") == "file"]
    inputs = [{"type": "input_file", **file} for file in files if isinstance(file, dict)]
    return {"model": content.get("model"), "input": [{"role": "user", "content": inputs}]}


# Chat has no counting route, but that of Responses can count its files.
_FILE_COUNTING = Counting(
    lambda path: "responses/input_tokens", _files_as_input, is_of_all_input=False
)


class ChatMeter(Meter):
    signs = (b"tokens", b"error", b"length", b"[DONE]")

    def __init__(self, *, hides_usage: bool = False) -> None:
        super().__init__()
        # The gateway asked for the usage chunk. Code that did not expect one fails on it.
        self._hides_usage = hides_usage

    def read_event(self, event: dict[str, Any]) -> None:
        if event.get("error") or event.get("type") == "error":
            self.error, self.has_ended = event.get("error") or event, "error" in event
        self.keep(event, "id", "model", "service_tier")
        choices = items(event, "choices")
        for choice in choices:
            self.count_output(get(choice, "delta"))
            self.hit_cap |= get(choice, "finish_reason") == "length"
        if usage := of_chunk(event):
            self.response["usage"] = usage
            # Some providers send a running count with every chunk.
            self.has_final_usage = all(get(choice, "finish_reason") for choice in choices)

    def read_whole(self, content: object, size: int) -> None:
        super().read_whole(content, size)
        self.hit_cap = any(get(c, "finish_reason") == "length" for c in items(content, "choices"))

    def hides(self, event: dict[str, Any]) -> bool:
        return self._hides_usage and not event.get("choices") and bool(of_chunk(event))
