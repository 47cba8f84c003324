"""The fake provider's answers: each whole, and as the pieces of a stream, a word to a token."""

import json

WORD = "word "


def event(data, named=True):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def chat(asked, given, made, plan):
    usage = {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made}
    head = {"id": "chatcmpl-1", "created": 1, "model": asked["model"], "usage": usage | plan.usage}
    head |= plan.response
    message = {"role": "assistant", "content": WORD * made}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}

    def chunk(delta, finish=None):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return {**head, "object": "chat.completion.chunk", "choices": choices, "usage": None}

    chunks = [*[chunk({"content": WORD})] * made, chunk({}, "stop")]
    if (asked.get("stream_options") or {}).get("include_usage"):
        chunks.append({**head, "object": "chat.completion.chunk", "choices": []})
    pieces = [*(event(data, named=False) for data in chunks), b"data: [DONE]\n\n"]
    return {**head, "object": "chat.completion", "choices": [choice]}, pieces


def responses(asked, given, made, plan):
    usage = {
        "input_tokens": given,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens": made,
        "total_tokens": given + made,
    }
    text = {"type": "output_text", "text": WORD * made, "annotations": []}
    whole = {
        "id": "resp_1",
        "object": "response",
        "model": asked.get("model", "gpt-5"),
        "status": "completed",
        "output": [{"type": "message", "id": "msg_1", "role": "assistant", "content": [text]}],
        "usage": usage | plan.usage,
        **plan.response,
    }
    begun = {**whole, "status": "in_progress", "output": [], "usage": None}
    events = [
        {"type": "response.created", "response": begun},
        *[{"type": "response.output_text.delta", "delta": WORD}] * made,
        {"type": f"response.{whole['status']}", "response": whole},
    ]
    return whole, map(event, events)


def embeddings(asked, given, made, plan):
    usage = {"prompt_tokens": given, "total_tokens": given}
    data = [{"object": "embedding", "index": 0, "embedding": [0.5, 0.25]}]
    return {"object": "list", "model": asked["model"], "data": data, "usage": usage}, []


def messages(asked, given, made, plan):
    usage = {"input_tokens": given, "output_tokens": made, **plan.usage}
    whole = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": asked["model"],
        "content": [{"type": "text", "text": WORD * made}],
        "stop_reason": "end_turn",
        "usage": usage,
        **plan.response,
    }
    late = ("output_tokens", "server_tool_use", "iterations")
    first = {name: value for name, value in usage.items() if name not in late}
    last = {name: usage.get(name) for name in (*late, "cache_creation_input_tokens")}
    begun = {**whole, "content": [], "usage": {**first, "output_tokens": 1}}
    delta = {"type": "text_delta", "text": WORD}
    events = [
        {"type": "message_start", "message": begun},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *[{"type": "content_block_delta", "index": 0, "delta": delta}] * made,
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": None, **last},
        },
        {"type": "message_stop"},
    ]
    return whole, map(event, events)


def free(route):
    model = {"id": "a-model", "object": "model", "type": "model"}
    if route == "models":
        return {"object": "list", "data": [model], "has_more": False}
    return model if route.startswith("models/") else {"input_tokens": 7}


ANSWERS = {
    "chat/completions": chat,
    "responses": responses,
    "embeddings": embeddings,
    "messages": messages,
}
