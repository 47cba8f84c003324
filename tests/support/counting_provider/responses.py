"""OpenAI's Responses API, with the tools of Codex."""

import json
import time
import uuid

from tests.support.counting_provider import media, openai_tools
from tests.support.counting_provider.exchange import Answer, Invalid
from tests.support.counting_provider.models import PRIORITY
from tests.support.counting_provider.script import SUB_TASK_DONE, Progress
from tests.support.counting_provider.tokens import Block, count_blocks

COUNTED_FIELDS = {
    *("model", "input", "instructions", "conversation", "previous_response_id", "personality"),
    *("tools", "tool_choice", "parallel_tool_calls", "reasoning", "text", "truncation"),
}
# What OpenAI adds to the prompt for each tool that it runs itself.
BUILT_IN_TOOL_INSTRUCTIONS = 2000
MEDIA_PARTS = ("input_image", "input_file", "input_video_reference")
MEDIA_SOURCES = ("image_url", "file_id", "file_url", "file_data", "video_id")


def count(exchange):
    exchange.allow_only(COUNTED_FIELDS)
    return {"object": "response.input_tokens", "input_tokens": count_blocks(_blocks(exchange))}


def answer(exchange):
    body, cap = exchange.body, exchange.body.get("max_output_tokens")
    if cap is not None and cap < 16:
        raise Invalid("Invalid 'max_output_tokens': integer below minimum value.")
    first, progress = exchange.read(_blocks(exchange)), _progress(body, exchange.headers)
    writing = exchange.write(cap, progress)
    first.output = writing.tokens
    work = openai_tools.work_through(exchange, first)
    whole = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": body["model"],
        "status": "incomplete" if writing.is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if writing.is_cut else None,
        "output": [*work.calls, *_output(writing)],
        "usage": _usage(work.tokens),
        "service_tier": exchange.tier,
    }
    if work.calls:
        whole |= {"tools": body["tools"], "tool_usage": work.tool_usage}
    for name in filter(None, [whole["id"], _conversation(body)]):
        exchange.stored[name] = first.input + first.output
    events = [event | {"sequence_number": n} for n, event in enumerate(_events(whole))]
    factor = PRIORITY if exchange.tier == "priority" else 1
    cost = exchange.model.cost(work.tokens) * factor + work.fees
    return Answer(whole, work.tokens, cost, events, cap, progress.is_sub_agent)


def compact(exchange):
    """This route takes no cap, so only the model bounds its summary."""
    if "max_output_tokens" in exchange.body:
        raise Invalid("Unknown parameter: 'max_output_tokens'.")
    tokens = exchange.read(_blocks(exchange))
    tokens.output = exchange.write(None, Progress()).tokens
    whole = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response.compaction",
        "created_at": int(time.time()),
        "output": [_item("compaction", encrypted_content="c3VtbWFyeQ==")],
        "usage": _usage(tokens),
    }
    return Answer(whole, tokens, exchange.model.cost(tokens))


def _blocks(exchange):
    """OpenAI caches every prompt without being asked, so each block is marked."""
    body = exchange.body
    yield Block(body.get("instructions") or "", True)
    for tool in body.get("tools", []):
        unseen = BUILT_IN_TOOL_INSTRUCTIONS if openai_tools.is_built_in(tool) else 0
        yield Block(json.dumps(tool), True, unseen)
    if earlier := body.get("previous_response_id") or _conversation(body):
        yield Block("", True, exchange.stored.get(earlier) or media.hidden_tokens(earlier))
    for item in _items(body):
        yield _block_of(body["model"], item)


def _conversation(body):
    given = body.get("conversation")
    return given["id"] if isinstance(given, dict) else given


def _progress(body, headers):
    items = _items(body)
    used = [item.get("name") for item in items]
    return Progress(
        has_shell=any(item.get("type") == "additional_tools" for item in items),
        is_sub_agent="x-codex-parent-thread-id" in headers,
        commands_run=used.count("exec"),
        sub_agents_started=used.count("spawn_agent"),
        sub_agents_finished=sum(SUB_TASK_DONE in _text_of(item) for item in items),
    )


def _output(writing):
    """The cap cuts the last item short, whether that is the text or a tool call."""
    content = [{"type": "output_text", "text": writing.text, "annotations": []}]
    message = _item("message", role="assistant", status="completed", content=content)
    items = [message, *_tool_calls(writing.move)]
    if writing.is_cut:
        items[-1]["status"] = "incomplete"
    return items


def _usage(tokens):
    details = {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write}
    return {
        "input_tokens": tokens.input,
        "input_tokens_details": details,
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": tokens.input + tokens.output,
    }


def _events(whole):
    opening = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    opening |= {"tool_usage": None}
    yield {"type": "response.created", "response": whole | opening}
    for index, item in enumerate(whole["output"]):
        added = {"type": "response.output_item.added", "output_index": index}
        if item["type"] == "message":
            [part] = item["content"]
            place = {"item_id": item["id"], "output_index": index, "content_index": 0}
            yield added | {"item": item | {"content": []}}
            yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}
            yield {"type": "response.output_text.delta", **place, "delta": part["text"]}
        else:
            yield added | {"item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": f"response.{whole['status']}", "response": whole}


def _tool_calls(move):
    if move.command:
        script = f"text((await tools.exec_command({json.dumps({'cmd': move.command})})).output)"
        return [_item("custom_tool_call", call_id=_call_id(), name="exec", input=script)]
    if move.waits_for_sub_agents:
        return [_collaborate("wait_agent")]
    return [
        _collaborate("spawn_agent", task_name=name, message=f"Do {name}.", fork_turns="none")
        for name in move.sub_tasks
    ]


def _collaborate(name, **arguments):
    call = {"namespace": "collaboration", "name": name, "arguments": json.dumps(arguments)}
    return _item("function_call", call_id=_call_id(), **call)


def _item(type, **fields):
    return {"type": type, "id": f"item_{uuid.uuid4().hex}", **fields}


def _call_id():
    return f"call_{uuid.uuid4().hex[:24]}"


def _items(body):
    given = body.get("input", [])
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def _block_of(model, item):
    block = Block(_text_of(item), True)
    if item.get("type") == "item_reference":
        block.unseen = media.hidden_tokens(item["id"])
    content = item.get("content", item.get("output"))
    for part in content if isinstance(content, list) else []:
        source = next((part[name] for name in MEDIA_SOURCES if part.get(name)), "")
        if part.get("type") == "input_image":
            block.images += media.image_tokens(model, source, part.get("detail"))
        elif part.get("type") in MEDIA_PARTS:
            block.unseen += media.hidden_tokens(source)
    return block


def _text_of(item):
    content = item.get("content", item.get("output"))
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        parts = [part for part in content if part.get("type") not in MEDIA_PARTS]
        return "".join(part.get("text") or json.dumps(part) for part in parts)
    shown = {name: value for name, value in item.items() if name not in ("id", "call_id")}
    return json.dumps(shown, ensure_ascii=False)
