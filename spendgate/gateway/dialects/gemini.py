"""Google's Gemini API. The model, and the choice to stream, are in the path."""

from functools import partial
from typing import Annotated, Any

from pydantic import Field
from pydantic.alias_generators import to_camel

from budgets.pricing.usage import MAX_MODEL, Usage, get, grounding, items
from budgets.rules.errors import Invalid
from spendgate.gateway import bodies, reservation
from spendgate.gateway.bodies import Cap, F, Label, Whole
from spendgate.gateway.conversations import Prompt
from spendgate.gateway.dialects.base import Call, Dialect, Error, Incoming, Route
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.input_size import InputReader
from spendgate.gateway.meters import StreamMeter
from spendgate.gateway.reservation import SearchTool, WorstCase

# No Gemini model writes more in one answer, and the API refuses a higher cap.
LONGEST_ANSWER = 65_536
# One drawn image, at the largest size.
IMAGE_TOKENS = 2520

# A colon parts the model from the method.
_NAME = rf"[A-Za-z0-9][A-Za-z0-9_.@-]{{0,{MAX_MODEL - 1}}}"
_MODEL = rf"models/(?P<model>{_NAME})"
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    413: "INVALID_ARGUMENT",
    429: "RESOURCE_EXHAUSTED",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
}
# Google gives these the status of a rate limit, so only their words tell them apart.
_NO_CREDIT_WORDS = ("prepayment credits are depleted", "spending cap")


class RequestFields(bodies.Fields):
    generation_config: dict[str, Any] | None = None
    service_tier: Label | None = None
    cached_content: str | None = None
    tools: list[dict[str, Any]] | dict[str, Any] | None = None


class ConfigFields(bodies.Fields):
    max_output_tokens: Cap | None = None
    candidate_count: Annotated[Whole, Field(ge=0, le=128)] | None = None
    response_modalities: list[str] | None = None
    thinking_config: dict[str, Any] | None = None


class ThinkingFields(bodies.Fields):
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
    return bodies.fields_of(found, form)


def _spelling(content: dict[str, Any], name: str) -> str:
    return name if name in content else to_camel(name)


def read_generation(incoming: Incoming, *, asks_for_stream: bool) -> Call:
    content = bodies.decode(incoming.body)
    fields = _fields(content, RequestFields)
    config = _fields(fields.generation_config, ConfigFields)
    tier = (fields.service_tier or "").lower().removeprefix("service_tier_")
    worst = WorstCase(
        incoming.arguments["model"],
        # Flex may be served at the standard price.
        "" if tier in ("flex", "unspecified") else tier,
        cap=config.max_output_tokens or None,
        longest_answer=LONGEST_ANSWER,
        choices=config.candidate_count or 1,
    )
    if thinking := _fields(config.thinking_config, ThinkingFields).thinking_budget:
        worst.least_cap = thinking + reservation.ANSWER_AFTER_THINKING
    modalities = [modality.upper() for modality in config.response_modalities or ()]
    if "AUDIO" in modalities:
        worst.output_kind = "output_audio"
    if "IMAGE" in modalities or "-image" in worst.model:
        worst.add_extra("output_image", IMAGE_TOKENS * worst.choices)

    reader = InputReader()
    messages = _as_list(content.pop("contents", None))
    prompt = Prompt(reader.piece(content), list(map(reader.piece, messages)), decoded=messages)
    worst.input += sum(piece.most_tokens() for piece in (prompt.head, *prompt.messages))
    if reader.has_audio:
        worst.input_kind = "input_audio"
    if fields.cached_content:
        worst.input += reservation.STORED_CONTEXT
    _add_tools(worst, {name for tool in _as_list(fields.tools) for name in tool})
    return Call(
        incoming.body,
        worst,
        GeminiMeter(),
        asks_for_stream=asks_for_stream,
        prompt=prompt,
        caches_unasked=True,
        apply_bounds=_apply_bounds,
    )


def _as_list(value: object) -> list[Any]:
    """Google takes one value in place of a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _add_tools(worst: WorstCase, names: set[str]) -> None:
    kinds = {name.replace("_", "").lower() for name in names}
    if kinds:
        worst.input += reservation.TOOL_PROMPT
    worst.input += reservation.BUILT_IN_TOOL * len(kinds - {"functiondeclarations"})
    if kinds & {"googlesearch", "googlesearchretrieval"}:
        worst.extras |= grounding(worst.model, reservation.DEFAULT_SEARCHES)
    if kinds & {"urlcontext", "filesearch"}:
        worst.searches.append(SearchTool(fee="", most_uses=None))


def _apply_bounds(content: dict[str, Any], bounds: Bounds) -> None:
    name = _spelling(content, "generation_config")
    config = content[name] = content.get(name) or {}
    config[_spelling(config, "max_output_tokens")] = bounds.cap


def read_embedding(incoming: Incoming) -> Call:
    content = bodies.decode(incoming.body)
    requests = items(content, "requests") or [content]
    reader = InputReader()
    piece = reader.piece([get(request, "content", "parts") for request in requests])
    worst = WorstCase(incoming.arguments["model"], input=piece.most_tokens(), is_batch=True)
    if reader.has_audio:
        worst.input_kind = "input_audio"
    note = "The provider reported no usage, so the tokens were estimated."
    unreported = Usage(worst.model, {worst.input_kind: piece.likely_tokens()}, note=note)
    return Call(incoming.body, worst, GeminiMeter(), unreported=unreported)


class GeminiMeter(StreamMeter):
    """Each event is a part of the answer, with running totals. Nothing marks the last one."""

    def __init__(self) -> None:
        super().__init__()
        self._grounded: dict[str, object] = {}
        self._has_finished = False

    def read(self, event: dict[str, Any]) -> None:
        if event.get("error"):
            self.error, self.has_ended = event["error"], True
        self.keep(event, "modelVersion", "usageMetadata")
        candidates = items(event, "candidates")
        for candidate in candidates:
            for part in items(candidate, "content", "parts"):
                self.count_output([get(part, "text"), get(part, "functionCall")])
            if found := get(candidate, "groundingMetadata"):
                self._grounded[str(get(candidate, "index"))] = {"groundingMetadata": found}
                self.response["candidates"] = list(self._grounded.values())
        if candidates:
            self._has_finished = all(get(candidate, "finishReason") for candidate in candidates)
        elif get(event, "promptFeedback", "blockReason"):
            self._has_finished = True
        if "usageMetadata" in event:
            self.has_final_usage = self._has_finished

    def whole_answer(self, content: object) -> object:
        """Without `alt=sse`, a stream's events come as one JSON list."""
        if not isinstance(content, list):
            return content
        for event in content:
            if isinstance(event, dict):
                self.read(event)
        return self.response | {"error": self.error}


class Gemini(Dialect):
    name = "gemini"
    versions = ("v1beta", "v1", "v1alpha")
    routes = (
        Route("POST", f"{_MODEL}:generateContent", partial(read_generation, asks_for_stream=False)),
        Route(
            "POST",
            f"{_MODEL}:streamGenerateContent",
            partial(read_generation, asks_for_stream=True),
        ),
        Route("POST", f"{_MODEL}:embedContent", read_embedding),
        Route("POST", f"{_MODEL}:batchEmbedContents", read_embedding),
        Route("POST", f"{_MODEL}:countTokens"),
        Route("GET", f"models(/{_NAME})?"),
    )

    def key_header(self, key: str, came_in: str) -> tuple[str, str]:
        return "x-goog-api-key", key

    def error_body(self, error: Error) -> dict[str, Any]:
        cause = {
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": error.category.upper(),
            "domain": "spendgate",
        }
        return {
            "error": {
                "code": error.status,
                "message": error.message,
                "status": _STATUSES.get(error.status, "FAILED_PRECONDITION"),
                "details": [cause],
                **error.details,
            }
        }

    def is_out_of_credit(self, error: object) -> bool:
        return any(words in str(get(error, "message")) for words in _NO_CREDIT_WORDS)
