"""Reads the fields and the input that Chat Completions, Responses and Messages all have."""

import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from budgets.pricing.usage import get, items, label
from budgets.rules.errors import Invalid
from budgets.rules.models import model_name
from spendgate.gateway.apis.base import Incoming
from spendgate.gateway.apis.shared.media import MINI_WINDOWS, MediaRules
from spendgate.gateway.bound import worst_case
from spendgate.gateway.bound.worst_case import ServerTool, WorstCase
from spendgate.gateway.read.fields import Cap, Fields, Label, Whole
from spendgate.gateway.read.prompt import AUDIO, InputReader, Prompt, ToolUse

# What a provider adds to the prompt, in tokens, for any tools and for each one of its own.
TOOL_PROMPT = 1000
BUILT_IN_TOOL = 5000

_CALLERS_OWN_TOOLS = (None, "function", "custom", "namespace")
# Fields that the model does not read, and that may differ between the calls of one conversation.
_NOT_READ = frozenset(
    {"max_tokens", "max_completion_tokens", "max_output_tokens", "stream", "stream_options"}
    | {"metadata", "client_metadata", "user", "safety_identifier", "prompt_cache_key"}
    | {"previous_response_id", "temperature", "top_p", "seed", "diagnostics"}
)


class ModelFields(Fields):
    """Caps are checked on every route, because a compatible server may obey any of them."""

    model: Label | None = None
    stream: bool | None = None
    background: object = None
    max_tokens: Cap | None = None
    max_completion_tokens: Cap | None = None
    max_output_tokens: Cap | None = None
    n: Annotated[Whole, Field(ge=1, le=128)] | None = None
    tools: list[Any] | None = None

    def check_background(self) -> None:
        """Its cost would come after the call, where the gateway could not follow it."""
        if self.background not in (None, False):
            raise Invalid("is not supported on this route", field="background")


def start_worst_case(content: dict[str, Any], fields: ModelFields, tier: str | None) -> WorstCase:
    fields.check_background()
    # A stored prompt names its own model.
    if not (fields.model or content.get("prompt")):
        raise Invalid("is required", field="model")
    # Flex may be served at the standard price.
    worst = WorstCase(fields.model or "", "" if tier == "flex" else tier or "")
    worst.names_tier = tier not in (None, "auto")
    worst.alternatives = _alternatives(content)
    thinking = positive_number(content.get("thinking"), "budget_tokens")
    if thinking := thinking or positive_number(content.get("reasoning"), "max_tokens"):
        worst.least_cap = thinking + worst_case.ANSWER_AFTER_THINKING
    return worst


def read_prompt(
    incoming: Incoming,
    worst: WorstCase,
    content: dict[str, Any],
    messages_field: str,
    tools: list[Any],
    tool_use: Callable[[Any], ToolUse],
) -> Prompt:
    """Also notes on `worst` what raises the price of the input."""
    deferred = (len(json.dumps(tool)) for tool in tools if get(tool, "defer_loading"))
    rules = MediaRules(model_name(worst.model), max(deferred, default=0))
    reader = InputReader(rules, incoming.known_pieces)
    worst.windows = MINI_WINDOWS if rules.inflates_images else 1
    given = content.get(messages_field)
    messages = given if isinstance(given, list) else [given]
    head = {n: value for n, value in content.items() if n != messages_field and n not in _NOT_READ}
    built_in = sum(get(tool, "type") not in _CALLERS_OWN_TOOLS for tool in tools)
    prompt = Prompt(
        head=reader.piece(head),
        messages=reader.pieces(messages),
        options=reader.piece({name: content[name] for name in sorted(_NOT_READ & content.keys())}),
        added_tokens=TOOL_PROMPT + built_in * BUILT_IN_TOOL if tools else 0,
        content=content,
        decoded=messages,
        tool_use=tool_use,
    )
    prompt.may_name_files = reader.may_name_files
    if AUDIO in reader.marks:
        worst.input_kind = "input_audio"
    elif reader.marks & {"1h", "12h"}:
        worst.input_kind = "cache_write_1h"
    elif reader.marks and worst.input_kind == "input":
        worst.input_kind = "cache_write"
    return prompt


def set_tools(worst: WorstCase, tools: list[ServerTool]) -> None:
    if len(tools) > worst_case.MOST_TOOLS:
        message = f"can hold at most {worst_case.MOST_TOOLS} tools that the provider runs"
        raise Invalid(message, field="tools")
    worst.tools = tools


def uses_in(holder: object, name: str) -> int | None:
    uses = positive_number(holder, name)
    if uses > worst_case.MOST_USES:
        raise Invalid(f"can be at most {worst_case.MOST_USES:,}", field=name)
    return uses or None


def positive_number(holder: object, name: str) -> int:
    """0 if it is not set. A provider might read a number of any other type as it likes."""
    found = get(holder, name)
    if found is not None and (type(found) not in (int, float) or found % 1):
        raise Invalid("must be a whole number", field=name)
    return max(int(found or 0), 0)


def _alternatives(content: dict[str, Any]) -> list[str]:
    """OpenRouter tries the models in `models` when the first choice fails."""
    names = items(content, "models")
    if len(names) > worst_case.MOST_OTHER_MODELS:
        raise Invalid(f"can list at most {worst_case.MOST_OTHER_MODELS} models", field="models")
    return [name for given in names if (name := label({"name": given}, "name"))]
