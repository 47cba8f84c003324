"""OpenAI's Responses API, with the tools of Codex."""

import json
import time
import uuid

from tests.support.counting_provider.script import SUB_TASK_DONE, Progress
from tests.support.counting_provider.tokens import Block

CAP_FIELD = "max_output_tokens"


def count(cache, body, misses):
    texts = [body.get("instructions") or "", *map(json.dumps, body.get("tools", []))]
    texts += [_text_of(item) for item in _items(body)]
    # OpenAI caches every prompt without being asked.
    return cache.count(body["model"], [Block(text, is_marked=True) for text in texts], misses)


def progress(body, headers):
    items = _items(body)
    used = [item.get("name") for item in items]
    return Progress(
        has_shell=any(item.get("type") == "additional_tools" for item in items),
        is_sub_agent="x-codex-parent-thread-id" in headers,
        commands_run=used.count("exec"),
        sub_agents_started=used.count("spawn_agent"),
        sub_agents_finished=sum(SUB_TASK_DONE in _text_of(item) for item in items),
    )


def answer(body, text, move, tokens):
    """The whole answer, and the same as a stream's events. With no move, the cap cut it short."""
    status = "completed" if move else "incomplete"
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = _item("message", role="assistant", status=status, content=content)
    details = {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write}
    whole = {
        "id": f"resp_{uuid.uuid4().hex}",
        "object": "response",
        "created_at": int(time.time()),
        "model": body["model"],
        "status": status,
        "incomplete_details": None if move else {"reason": "max_output_tokens"},
        "output": [message, *(_tool_calls(move) if move else [])],
        "usage": {
            "input_tokens": tokens.input,
            "input_tokens_details": details,
            "output_tokens": tokens.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": tokens.input + tokens.output,
        },
    }
    events = [event | {"sequence_number": n} for n, event in enumerate(_events(whole))]
    return whole, events


def _events(whole):
    opening = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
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


def _text_of(item):
    content = item.get("content", item.get("output"))
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "".join(part.get("text") or json.dumps(part) for part in content)
    shown = {name: value for name, value in item.items() if name not in ("id", "call_id")}
    return json.dumps(shown, ensure_ascii=False)
