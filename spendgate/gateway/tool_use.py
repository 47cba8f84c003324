"""Finds the tool calls and their results in a request's messages, in the shape of any API."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class ToolCall(NamedTuple):
    name: object
    arguments: object


class ToolResult(NamedTuple):
    content: object
    # Only the Responses API lets a request leave out the call, so only there is its id needed.
    call_id: object = None


def latest_step(messages: Sequence[Any]) -> tuple[list[ToolCall], list[ToolResult]]:
    """The results that the model has not answered yet, and the calls that they come from."""
    calls: list[ToolCall] = []
    results: list[ToolResult] = []
    for message in reversed(messages):
        if found := results_in(message):
            if calls:
                break
            results += found
        elif _is_the_models(message):
            if not results:
                break
            calls += calls_in(message)
        elif calls:
            break
    return calls, results


def first_use(messages: Sequence[Any]) -> int | None:
    """The place of the first message with a tool call or a result."""
    uses = (place for place, each in enumerate(messages) if calls_in(each) or results_in(each))
    return next(uses, None)


def calls_in(message: Any) -> list[ToolCall]:
    match message:
        # Chat Completions
        case {"tool_calls": [_, *_] as calls}:
            return [_named(each) for call in calls for each in _values(call, "function", "custom")]
        case {"function_call": dict(call)}:
            return [_named(call)]
        # Messages
        case {"content": list(blocks)}:
            return [_named(block) for block in _of_type(blocks, "tool_use")]
        # Responses
        case {"call_id": _, "type": str(kind)} if kind.endswith("_call"):
            return [_named({"name": kind.removesuffix("_call"), **message})]
        # Gemini
        case {"parts": list(parts)}:
            names = ("functionCall", "function_call")
            return [_named(call) for part in parts for call in _values(part, *names)]
    return []


def results_in(message: Any) -> list[ToolResult]:
    match message:
        case {"role": "tool" | "function", "content": content}:
            return [ToolResult(content)]
        case {"content": list(blocks)}:
            return [ToolResult(block.get("content")) for block in _of_type(blocks, "tool_result")]
        case {"call_id": call_id, "type": str(kind)} if kind.endswith("_output"):
            return [ToolResult(message.get("output"), call_id)]
        case {"parts": list(parts)}:
            names = ("functionResponse", "function_response")
            found = (each for part in parts for each in _values(part, *names))
            return [ToolResult([each.get("response"), each.get("parts")]) for each in found]
    return []


def _is_the_models(message: object) -> bool:
    match message:
        case {"role": role}:
            return role in ("assistant", "model")
        case {"type": str(kind)}:
            return kind == "reasoning" or kind.endswith("_call")
    return False


def _named(call: dict[str, Any]) -> ToolCall:
    fields = ("arguments", "input", "args", "action", "actions", "operation")
    return ToolCall(call.get("name"), next((call[name] for name in fields if name in call), None))


def _of_type(blocks: list[Any], kind: str) -> list[dict[str, Any]]:
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _values(holder: object, *names: str) -> list[dict[str, Any]]:
    if not isinstance(holder, dict):
        return []
    return [value for name in names if isinstance(value := holder.get(name), dict)]
