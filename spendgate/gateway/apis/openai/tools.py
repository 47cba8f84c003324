"""Tools in OpenAI's APIs: those that the provider runs, and calls and results in a conversation."""

from typing import Any

from msgspec.structs import replace

from budgets.pricing.usage import Usage, get, gigabytes_of, items, label, search_kind
from spendgate.gateway.apis.openai import drawing
from spendgate.gateway.apis.shared import media
from spendgate.gateway.apis.shared import request as shared
from spendgate.gateway.bound.worst_case import SEARCH_RESULT, USUAL_SEARCHES, ServerTool, WorstCase
from spendgate.gateway.read.prompt import ToolCall, ToolResult, ToolUse

USUAL_DRAWINGS = 4
# The prompt that the model writes for an image.
DRAWING_PROMPT = 2000

# The caller runs these, so the call ends when the model uses one.
_RUN_BY_CALLER = (
    *("", "function", "custom", "namespace", "local_shell", "apply_patch"),
    *("computer", "computer_use_preview"),
)


def listed_in(content: dict[str, Any]) -> list[Any]:
    """Responses also takes tools inside its input."""
    added = (items(item, "tools") for item in items(content, "input") if _adds_tools(item))
    return [*items(content, "tools"), *(tool for tools in added for tool in tools)]


def add_to(worst: WorstCase, tools: list[Any], uses: int | None, *, can_be_limited: bool) -> None:
    """`uses` is the request's limit on all of them together."""
    found = []
    for given in tools:
        if tool := _server_tool(given, worst.model):
            limit = uses if can_be_limited else shared.uses_in(given, "max_uses") or tool.usual_uses
            found.append(replace(tool, uses=limit, can_be_limited=can_be_limited))
        if label(given, "type") == "code_interpreter" or _has_container(given):
            worst.extras["container_gb"] += gigabytes_of(given)
    # Whichever tool the model prefers can take all the uses.
    usual = max((tool.usual_uses for tool in found), default=0)
    shared.set_tools(worst, [replace(tool, usual_uses=usual) for tool in found])
    worst.tools_share_uses = can_be_limited


def _server_tool(tool: object, model: str) -> ServerTool | None:
    kind = label(tool, "type")
    is_local_shell = kind == "shell" and not _has_container(tool)
    if kind in _RUN_BY_CALLER or is_local_shell or get(tool, "execution") == "client":
        return None
    if kind == "image_generation":
        return ServerTool(None, media.IMAGE, USUAL_DRAWINGS, each_use=_drawing(tool, model))
    if kind == "file_search":
        return ServerTool(None, SEARCH_RESULT, USUAL_SEARCHES, fee="storage_searches")
    if "web_search" in kind or kind in ("x_search", "browser_search"):
        return ServerTool(None, SEARCH_RESULT, USUAL_SEARCHES, fee=search_kind(kind, model))
    return ServerTool()


def _drawing(tool: Any, outer_model: str) -> tuple[Usage, ...]:
    options = drawing.Options.of_tool(tool)
    counts = {"input": DRAWING_PROMPT, "input_image": drawing.READ_IMAGE * 2}
    image = Usage(options.model_name, counts | {"output_image": options.most_tokens})
    return image, *drawing.svg_author(options, label(tool, "svg", "model") or outer_model)


def _adds_tools(item: object) -> bool:
    return get(item, "type") in ("additional_tools", "tool_search_output")


def _has_container(tool: object) -> bool:
    return label(tool, "environment", "type").startswith("container")


def use_in_chat(message: object) -> ToolUse:
    role = get(message, "role")
    if role in ("tool", "function"):
        return ToolUse(results=[ToolResult(get(message, "content"))])
    calls = [get(each, "function") or get(each, "custom") for each in items(message, "tool_calls")]
    made = [
        _call(call) for call in [*calls, get(message, "function_call")] if isinstance(call, dict)
    ]
    return ToolUse(made, is_the_models=role == "assistant")


def use_in_responses(item: Any) -> ToolUse:
    match item:
        case {"call_id": _, "type": str(kind)} if kind.endswith("_call"):
            return ToolUse(
                [_call({"name": kind.removesuffix("_call"), **item})], is_the_models=True
            )
        case {"call_id": call_id, "type": str(kind)} if kind.endswith("_output"):
            return ToolUse(results=[ToolResult(get(item, "output"), call_id)])
    kind = str(get(item, "type"))
    is_step = kind == "reasoning" or kind.endswith("_call")
    return ToolUse(is_the_models=is_step or get(item, "role") == "assistant")


def _call(call: dict[str, Any]) -> ToolCall:
    fields = ("arguments", "input", "action", "actions", "operation")
    arguments = next((call[name] for name in fields if name in call), None)
    return ToolCall(call.get("name"), arguments, call.get("call_id"))
