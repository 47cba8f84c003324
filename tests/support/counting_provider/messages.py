"""Anthropic's Messages API, with the tools of Claude Code."""

import json
import uuid

from tests.support.counting_provider import anthropic_tools, media
from tests.support.counting_provider.exchange import Answer, Invalid
from tests.support.counting_provider.models import SEARCH_FEE
from tests.support.counting_provider.script import Progress
from tests.support.counting_provider.tokens import Block, count_blocks

COUNTED_FIELDS = {
    *("model", "messages", "system", "tools", "tool_choice", "thinking", "output_config"),
    *("cache_control", "context_management", "compaction", "mcp_servers", "speed"),
}
# What Anthropic adds to the prompt for each tool that it runs itself.
SERVER_TOOL_INSTRUCTIONS = 2000
ONLY_AT_THE_START = ("cache_creation", "service_tier", "inference_geo")


def count(exchange):
    exchange.allow_only(COUNTED_FIELDS)
    return {"input_tokens": count_blocks(_blocks(exchange.body))}


def answer(exchange):
    body, longest = exchange.body, exchange.model.longest_answer
    cap = body.get("max_tokens")
    if not cap:
        raise Invalid("max_tokens: Field required")
    if cap > longest:
        raise Invalid(
            f"max_tokens: {cap} > {longest}, which is the maximum allowed number of output "
            f"tokens for {body['model']}"
        )
    if cap <= body.get("thinking", {}).get("budget_tokens", 0):
        raise Invalid("`max_tokens` must be greater than `thinking.budget_tokens`.")
    if any(tool.get("max_tokens", 1024) < 1024 for tool in body.get("tools", [])):
        raise Invalid("An advisor's max_tokens must be at least 1024.")
    if any(tool.get("max_uses", 1) < 1 for tool in body.get("tools", [])):
        raise Invalid("max_uses: Input should be greater than 0")
    first, progress = exchange.read(_blocks(body)), _progress(body, exchange.headers)
    marks = [part.get("cache_control", {}) for part in _prompt(body)]
    first.is_cached_for_an_hour = any(mark.get("ttl") == "1h" for mark in marks)
    writing = exchange.write(cap, progress)
    first.output = writing.tokens
    work = anthropic_tools.work_through(exchange, first, writing.most)
    tool_calls = [] if writing.is_cut else _tool_calls(writing.move)
    whole = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [{"type": "text", "text": writing.text}, *tool_calls],
        "stop_reason": "max_tokens" if writing.is_cut else "tool_use" if tool_calls else "end_turn",
        "stop_sequence": None,
        "usage": _usage(work),
    }
    whole["usage"]["inference_geo"] = "us" if exchange.premium > 1 else "global"
    fees = work.searches * SEARCH_FEE
    cost = (work.cost - fees) * exchange.premium + fees
    events = list(_events(whole, _counts(first)))
    return Answer(whole, work.tokens, cost, events, cap, progress.is_sub_agent)


def _prompt(body):
    parts = [*body.get("tools", []), *_parts(body.get("system", [])), *_message_parts(body)]
    # Anthropic takes Claude Code's billing block out before the model or the cache sees it.
    return [part for part in parts if not part.get("text", "").startswith("x-anthropic-billing")]


def _blocks(body):
    return [
        Block(_text_of(part), "cache_control" in part, _unseen_in(body["model"], part))
        for part in _prompt(body)
    ]


def _progress(body, headers):
    used = [part["name"] for part in _message_parts(body) if part["type"] == "tool_use"]
    return Progress(
        has_shell=any(tool.get("name") == "Bash" for tool in body.get("tools", [])),
        is_sub_agent="x-claude-code-agent-id" in headers,
        commands_run=used.count("Bash"),
        sub_agents_started=used.count("Agent"),
        # They run in the foreground, so the next call comes only once they have all ended.
        sub_agents_finished=used.count("Agent"),
        has_searched="WebSearch" in used,
    )


def _counts(tokens):
    for_an_hour = tokens.cache_write if tokens.is_cached_for_an_hour else 0
    return {
        "input_tokens": tokens.uncached,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "cache_creation": {
            "ephemeral_5m_input_tokens": tokens.cache_write - for_an_hour,
            "ephemeral_1h_input_tokens": for_an_hour,
        },
        "output_tokens": tokens.output,
    }


def _usage(work):
    usage = _counts(work.tokens) | {"service_tier": "standard"}
    if work.searches or work.fetches:
        uses = {"web_search_requests": work.searches, "web_fetch_requests": work.fetches}
        usage["server_tool_use"] = uses
    if any(each.type != "message" for each in work.passes):
        usage["iterations"] = [
            {"type": each.type, **_counts(each.tokens)}
            | ({"model": each.model} if each.type == "advisor_message" else {})
            for each in work.passes
        ]
    return usage


def _events(whole, first_pass):
    served = {name: whole["usage"][name] for name in ("service_tier", "inference_geo")}
    so_far = first_pass | {"output_tokens": 1, **served}
    opening = {"content": [], "stop_reason": None, "usage": so_far}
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
        "usage": {name: n for name, n in whole["usage"].items() if name not in ONLY_AT_THE_START},
    }
    yield {"type": "message_stop"}


def _tool_calls(move):
    if move.searches:
        return [_tool_call("WebSearch", query="budgets for agents")]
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


def _unseen_in(model, part):
    if anthropic_tools.is_server_tool(part):
        return SERVER_TOOL_INSTRUCTIONS
    if part.get("type") == "tool_result":
        return sum(_unseen_in(model, each) for each in _parts(part.get("content", "")))
    if "source" not in part:
        return 0
    source = part["source"].get("data") or part["source"].get("url") or part["source"]["file_id"]
    if part["type"] == "image":
        return media.image_tokens(model, source)
    return media.hidden_tokens(source)


def _text_of(part):
    if "source" in part:
        return ""
    if part.get("type") == "text":
        return part["text"]
    if part.get("type") == "tool_result":
        return "".join(map(_text_of, _parts(part.get("content", ""))))
    shown = {name: value for name, value in part.items() if name not in ("cache_control", "id")}
    return json.dumps(shown, ensure_ascii=False)
