"""Reads a Gemini request, and writes the gateway's cap into it."""

import hashlib
from typing import Annotated, Any

from pydantic import Field
from pydantic.alias_generators import to_camel

from budgets.pricing.usage import Usage, get, items
from budgets.rules.errors import Invalid
from spendgate.gateway.apis.base import Counting, Incoming, ModelRequest
from spendgate.gateway.apis.gemini import adapting, tools
from spendgate.gateway.apis.gemini.stream import GeminiMeter
from spendgate.gateway.bound.worst_case import ANSWER_AFTER_THINKING, Bounds, WorstCase
from spendgate.gateway.read.fields import Cap, F, Fields, Label, Whole, decode, fields_of
from spendgate.gateway.read.prompt import AUDIO, HIDDEN, InputReader, Media, Piece, Prompt

# No request writes more. From Gemini 4 on, a larger cap is for several requests together.
LONGEST_ANSWER = 65_536
# An image that the model reads, at the highest resolution.
IMAGE = 5000


class RequestFields(Fields):
    generation_config: dict[str, Any] | None = None
    service_tier: Label | None = None
    cached_content: str | None = None
    tools: list[dict[str, Any]] | dict[str, Any] | None = None


class ConfigFields(Fields):
    max_output_tokens: Cap | None = None
    candidate_count: Annotated[Whole, Field(ge=0, le=128)] | None = None
    response_modalities: list[str] | None = None
    thinking_config: dict[str, Any] | None = None


class ThinkingFields(Fields):
    thinking_budget: Whole | None = None


def _fields(content: dict[str, Any] | None, form: type[F]) -> F:
    """Google takes each name in camelCase or in snake_case."""
    found = {}
    for name in form.model_fields:
        spellings = {name, to_camel(name)} & (content or {}).keys()
        if len(spellings) > 1:
            raise Invalid(f'is also given as "{name}"', field=to_camel(name))
        if content and spellings:
            found[name] = content[spellings.pop()]
    return fields_of(found, form)


def _spelling(content: dict[str, Any], name: str) -> str:
    return name if name in content else to_camel(name)


def read_generation(incoming: Incoming, *, is_stream: bool) -> tuple[ModelRequest, Prompt]:
    content, model = decode(incoming.body), incoming.arguments["model"]
    given = _fields(content, RequestFields)
    config = _fields(given.generation_config, ConfigFields)
    tier = (given.service_tier or "").lower().removeprefix("service_tier_")
    worst = WorstCase(
        model,
        # Flex may be served at the standard price.
        "" if tier in ("flex", "unspecified") else tier,
        names_tier=tier not in ("", "unspecified"),
        cap=min(config.max_output_tokens or 0, LONGEST_ANSWER) or None,
        longest_answer=LONGEST_ANSWER,
        choices=config.candidate_count or 1,
    )
    if (thinking := _fields(config.thinking_config, ThinkingFields).thinking_budget or 0) > 0:
        worst.least_cap = thinking + ANSWER_AFTER_THINKING
    modalities = [modality.upper() for modality in config.response_modalities or ()]
    if "AUDIO" in modalities:
        worst.output_kind = "output_audio"
    if "IMAGE" in modalities or "-image" in model:
        # Images count toward the cap, and an answer can be all images.
        worst.output_kind = "output_image"

    reader = InputReader(_media_in, incoming.known_pieces)
    messages = _as_list(content.get("contents"))
    head = {name: value for name, value in content.items() if name != "contents"}
    prompt = Prompt(
        head=reader.piece(head),
        messages=reader.pieces(messages),
        options=reader.piece(model),
        added_tokens=tools.add_to(worst, _as_list(given.tools)),
        has_stored_input=bool(given.cached_content),
        content=content,
        decoded=messages,
        tool_use=tools.use_in,
    )
    if AUDIO in reader.marks:
        worst.input_kind = "input_audio"
    counting = Counting(
        path=lambda path: f"{path.rpartition(':')[0]}:countTokens",
        request_for=lambda sent: {"generateContentRequest": sent | {"model": f"models/{model}"}},
        field="totalTokens",
    )
    asked = ModelRequest(
        worst,
        GeminiMeter,
        is_stream,
        write_bounds=_write_bounds,
        counting=counting,
        adapt=adapting.adapt if worst.output_kind == "output" else None,
        caches_unasked=True,
    )
    return asked, prompt


def read_embedding(incoming: Incoming) -> tuple[ModelRequest, Prompt]:
    content, reader = decode(incoming.body), InputReader(_media_in)
    requests = items(content, "requests") or [content]
    piece = reader.piece([get(request, "content", "parts") for request in requests])
    worst = WorstCase(incoming.arguments["model"], windows=len(requests))
    if AUDIO in reader.marks:
        worst.input_kind = "input_audio"
    note = "The provider reported no usage, so the tokens were estimated."
    likely = piece.likely_text_tokens + piece.media_tokens
    unreported = (
        None if piece.is_hidden else Usage(worst.model, {worst.input_kind: likely}, note=note)
    )
    prompt = Prompt(piece, options=Piece(digest=hashlib.sha256(incoming.body).digest()))
    return ModelRequest(worst, GeminiMeter, unreported=unreported, has_bulky_answer=True), prompt


def _as_list(value: object) -> list[Any]:
    """Google takes one value in place of a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _media_in(block: dict[str, Any]) -> Media | None:
    """Gemini's blocks have no type, and are known by these fields."""
    if not isinstance(media_type := block.get("mimeType") or block.get("mime_type"), str):
        return HIDDEN if "fileUri" in block or "file_uri" in block else None
    if media_type.startswith("image"):
        return Media(IMAGE)
    if media_type.startswith("text") and isinstance(data := block.get("data"), str):
        return Media(len(data) * 3 // 4 + 1)
    # A video has sound too.
    return Media(None, is_audio=media_type.startswith(("audio", "video")))


def _write_bounds(content: dict[str, Any], bounds: Bounds) -> None:
    name = _spelling(content, "generation_config")
    config = content[name] = content.get(name) or {}
    config[_spelling(config, "max_output_tokens")] = bounds.cap
