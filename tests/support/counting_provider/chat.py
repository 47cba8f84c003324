"""OpenAI's Chat Completions API. It has no counting route."""

import json
import uuid

from tests.support.counting_provider import media
from tests.support.counting_provider.exchange import Answer, Invalid
from tests.support.counting_provider.models import SEARCH_FEE
from tests.support.counting_provider.openai_tools import SEARCH_RESULT
from tests.support.counting_provider.script import Progress
from tests.support.counting_provider.tokens import Block


def answer(exchange):
    body, model = exchange.body, exchange.model
    cap = body.get("max_completion_tokens") or body.get("max_tokens")
    if cap and cap > model.longest_answer:
        raise Invalid(
            f"max_tokens is too large: {cap}. This model supports at most "
            f"{model.longest_answer} completion tokens, whereas you provided {cap}."
        )
    searches = "search" in body["model"]
    tokens = exchange.read([*_blocks(body), *[Block("", unseen=SEARCH_RESULT)] * searches])
    writing = exchange.write(cap, Progress())
    choices = range(body.get("n", 1))
    tokens.output = writing.tokens * len(choices)
    usage = {
        "prompt_tokens": tokens.input,
        "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
    }
    common = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": 0, "model": body["model"]}
    common["service_tier"] = exchange.tier
    message = {"role": "assistant", "content": writing.text}
    end = {"finish_reason": "length" if writing.is_cut else "stop"}
    whole = common | {
        "object": "chat.completion",
        "choices": [{"index": index, "message": message, **end} for index in choices],
        "usage": usage,
    }
    chunk = common | {"object": "chat.completion.chunk"}
    events = [
        chunk | {"choices": [{"index": index, **piece}]}
        for piece in ({"delta": message, "finish_reason": None}, {"delta": {}, **end})
        for index in choices
    ]
    if body.get("stream_options", {}).get("include_usage"):
        events.append(chunk | {"choices": [], "usage": usage})
    cost = model.cost(tokens) * exchange.premium + searches * SEARCH_FEE
    return Answer(whole, tokens, cost, [*events, "[DONE]"], cap)


def _blocks(body):
    yield from (Block(json.dumps(tool)) for tool in body.get("tools", []))
    for message in body["messages"]:
        content = message.get("content") or ""
        for part in [{"text": content}] if isinstance(content, str) else content:
            if image := part.get("image_url"):
                size = media.image_tokens(body["model"], image["url"], image.get("detail"))
                yield Block("", images=size)
            elif file := part.get("file"):
                yield Block(
                    "", unseen=media.hidden_tokens(file.get("file_id") or file["file_data"])
                )
            else:
                yield Block(part["text"])
