"""Anthropic's Messages API, with the tools of Claude Code."""

import json
import uuid

from tests.support.counting_provider.script import Progress
from tests.support.counting_provider.tokens import Block

CAP_FIELD = "max_tokens"


def count(cache, body, misses):
    parts = [*body.get("tools", []), *_parts(body.get("system", [])), *_message_parts(body)]
    # Anthropic takes Claude Code's billing block out before the model or the cache sees it.
    parts = [part for part in parts if not part.get("text", "").startswith("x-anthropic-billing")]
    blocks = [Block(_text_of(part), "cache_control" in part) for part in parts]
    tokens = cache.count(body["model"], blocks, misses)
    tokens.is_cached_for_an_hour = any(p.get("cache_control", {}).get("ttl") == "1h" for p in parts)
    return tokens


def progress(body, headers):
    used = [part["name"] for part in _message_parts(body) if part["type"] == "tool_use"]
    return Progress(
        has_shell=any(tool.get("name") == "Bash" for tool in body.get("tools", [])),
        is_sub_agent="x-claude-code-agent-id" in headers,
        commands_run=used.count("Bash"),
        sub_agents_started=used.count("Agent"),
        # They run in the foreground, so the next call comes only once they have all ended.
        sub_agents_finished=used.count("Agent"),
    )


def answer(body, text, move, tokens):
    """The whole answer, and the same as a stream's events. With no move, the cap cut it short."""
    tool_calls = _tool_calls(move) if move else []
    stop_reason = "tool_use" if tool_calls else "end_turn" if move else "max_tokens"
    for_an_hour = tokens.cache_write if tokens.is_cached_for_an_hour else 0
    usage = {
        "input_tokens": tokens.uncached,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "cache_creation": {
            "ephemeral_5m_input_tokens": tokens.cache_write - for_an_hour,
            "ephemeral_1h_input_tokens": for_an_hour,
        },
        "output_tokens": tokens.output,
        "service_tier": "standard",
    }
    whole = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [{"type": "text", "text": text}, *tool_calls],
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": usage,
    }
    return whole, list(_events(whole))


def _events(whole):
    usage = whole["usage"]
    opening = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": whole | opening}
    for index, block in enumerate(whole["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": whole["stop_reason"], "stop_sequence": None},
        "usage": {"output_tokens": usage["output_tokens"]},
    }
    yield {"type": "message_stop"}


def _tool_calls(move):
    if move.command:
        return [_tool_call("Bash", command=move.command)]
    return [
        _tool_call("Agent", description=name, prompt=f"Do {name}.", run_in_background=False)
        for name in move.sub_tasks
    ]


def _tool_call(name, **input):
    return {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": input}


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _message_parts(body):
    return [part for message in body["messages"] for part in _parts(message["content"])]


def _text_of(part):
    if part.get("type") == "text":
        return part["text"]
    if part.get("type") == "tool_result":
        return "".join(map(_text_of, _parts(part.get("content", ""))))
    shown = {name: value for name, value in part.items() if name not in ("cache_control", "id")}
    return json.dumps(shown, ensure_ascii=False)
