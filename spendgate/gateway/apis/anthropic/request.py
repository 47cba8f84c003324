"""Reads a Messages request, and writes the gateway's bounds into it."""

from typing import Any

from budgets.pricing.sources import account_chooses_region
from budgets.pricing.usage import get, items, label
from budgets.rules.errors import Invalid
from spendgate.gateway.apis.anthropic import adapting, tools
from spendgate.gateway.apis.anthropic.stream import MessagesMeter
from spendgate.gateway.apis.base import Counting, Incoming, ModelRequest
from spendgate.gateway.apis.shared import request as shared
from spendgate.gateway.bound.worst_case import MOST_OTHER_MODELS, Bounds, Fallback, WorstCase
from spendgate.gateway.read import fields
from spendgate.gateway.read.prompt import Prompt

MOST_PASSES = 10

_BILLING_BLOCK = "x-anthropic-billing-header:"
_LONGEST_BILLING_BLOCK = 1000
# The counting route refuses any other field.
_COUNTED = (
    *("model", "messages", "system", "tools", "tool_choice", "thinking", "output_config"),
    *("context_management", "compaction", "mcp_servers", "resumption"),
)
_COUNTING = Counting(
    path=lambda path: f"{path}/count_tokens",
    request_for=lambda content: {name: content[name] for name in _COUNTED if name in content},
)


class MessagesFields(shared.ModelFields):
    speed: fields.Label | None = None


def read(incoming: Incoming) -> tuple[ModelRequest, Prompt]:
    content = incoming.with_messages()
    given = fields.fields_of(content, MessagesFields)
    worst = shared.start_worst_case(content, given, given.speed)
    # `speed` is never the account's choice.
    worst.cap, worst.names_tier, worst.passes_with_tools = given.max_tokens, True, MOST_PASSES
    worst.regional = content.get("inference_geo") == "us"
    if not content.get("inference_geo"):
        worst.is_region_open = account_chooses_region(incoming.seller, worst.model)
    if "context-1m" in incoming.headers.get("anthropic-beta", ""):
        worst.least_window = 1_000_000
    edits = items(content, "context_management", "edits")
    worst.compacts = any(label(edit, "type").startswith("compact") for edit in edits)
    worst.fallbacks = _fallbacks(content, worst)
    tools.add_to(worst, content)

    read_by_model = dict(content)
    if system := items(content, "system"):
        read_by_model["system"] = [block for block in system if not _is_billing_block(block)]
    prompt = shared.read_prompt(
        incoming, worst, read_by_model, "messages", given.tools or [], tools.use_in
    )
    prompt.content = content
    prompt.follows = label(content, "thread", "previous_message_id")
    # The tools of an MCP server are listed by the server.
    prompt.has_stored_input = bool(content.get("mcp_servers"))
    container = label(content, "container") or label(content, "container", "id")
    prompt.stored_ids = [id for id in (prompt.follows, container) if id]
    asked = ModelRequest(
        worst,
        MessagesMeter,
        is_stream=bool(given.stream),
        write_bounds=_write_bounds,
        adapt=adapting.adapt,
        # The counting route does not see a thread.
        counting=None if prompt.follows else _COUNTING,
        can_be_followed=bool(content.get("thread")),
    )
    return asked, prompt


def _fallbacks(content: dict[str, Any], worst: WorstCase) -> list[Fallback]:
    listed = [{}] if content.get("fallbacks") == "default" else items(content, "fallbacks")
    if len(listed) > MOST_OTHER_MODELS:
        raise Invalid(f"can list at most {MOST_OTHER_MODELS} models", field="fallbacks")
    return [
        Fallback(
            label(each, "model") or worst.model,
            shared.positive_number(each, "max_tokens") or None,
            label(each, "speed") or worst.tier,
        )
        for each in listed
    ]


def _is_billing_block(block: object) -> bool:
    """Claude Code starts with a line about itself, which changes and which no model reads."""
    text = str(get(block, "text"))
    return text.startswith(_BILLING_BLOCK) and len(text) <= _LONGEST_BILLING_BLOCK


def _write_bounds(content: dict[str, Any], bounds: Bounds) -> None:
    if bounds.sets_cap:
        content["max_tokens"] = bounds.cap
    if bounds.sets_uses:
        tools.write_bounds(content, bounds)
