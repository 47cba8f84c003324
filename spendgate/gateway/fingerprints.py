"""Gives each call the fingerprint by which the breaker for repeats knows it again.

It is built from the digests that the messages already have, and from the latest tool calls and
their results. Only digests and a tool's name outlive the call.
"""

import hashlib
import json
import re
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

from starlette.requests import Request

from budgets.breakers.repeats import Fingerprint
from budgets.pricing.usage import get, items
from spendgate.gateway import tool_use
from spendgate.gateway.conversations import Prompt
from spendgate.gateway.tool_use import ToolCall, ToolResult

MAX_REMEMBERED = 20_000
# Sub-agents share their session, and Claude Code and Codex tell them apart by these.
_SUB_AGENT_HEADERS = (b"x-claude-code-agent-id", b"thread-id")

# With these, a coding agent waits for a long command or a sub-agent. No news is their usual result.
_WAITING_TOOLS = frozenset(
    {"write_stdin", "wait", "wait_agent", "sleep", "BashOutput", "TaskOutput", "Sleep"}
)
# What differs between two runs of one command with one outcome: times, and made-up ids.
_NOISE = re.compile(
    r"""
      \d\d:\d\d:\d\d(?:[.,]\d+)?
    | \d+(?:\.\d+)?\ ?(?:ms|s|secs?|seconds?)\b
    | (?:Chunk\ ID|chunk_id|wall_time_seconds|duration_seconds|duration_ms|PGID)\W{1,4}[\w.-]+
    | tool-results/[\w-]+
    | \ at\ 0x[0-9a-f]+
    """,
    re.VERBOSE,
)
# Tools and test runners put their noise first or last, and searching all of a result is slow.
_NOISY_EDGE = 500
_REMINDER_START, _REMINDER_END = "<system-reminder>", "</system-reminder>"
_TOOL_NAME = re.compile(r"[\w.:-]{1,64}")


class _Made(NamedTuple):
    """A tool call that a model has made."""

    digest: str
    tool: str
    is_waiting: bool = False
    # Set if it is remembered from a stored answer.
    conversation: str = ""


# The calls in stored answers, by their id. A request that follows one holds only their results.
_made: OrderedDict[str, _Made] = OrderedDict()


def of_body(body: bytes, path: str) -> Fingerprint:
    """For a request that cannot be part of a conversation, such as one for embeddings."""
    return Fingerprint(_digest(path, hashlib.sha256(body).hexdigest()))


def of_prompt(request: Request, prompt: Prompt, path: str, key_digest: str) -> Fingerprint:
    """Safe in any thread."""
    speaker = b"".join(value for name, value in request.headers.raw if name in _SUB_AGENT_HEADERS)
    contents = [piece.digest_without_ids for piece in prompt.messages]
    whole = _digest(path, prompt.follows, speaker, prompt.head.digest, prompt.options, *contents)
    first_use = tool_use.first_use(prompt.decoded)
    if first_use is None:
        return Fingerprint(whole)

    # What comes before the first tool call stays the same while a conversation grows.
    conversation = _digest(speaker, *contents[:first_use])
    calls, results = tool_use.latest_step(prompt.decoded)
    if not results:
        return Fingerprint(whole, conversation)
    made = [_read_call(call) for call in calls] or [_recall(each, key_digest) for each in results]
    step = _digest(*sorted(each.digest for each in made), *sorted(map(_result_digest, results)))
    position = _digest(prompt.follows, *(piece.digest for piece in prompt.messages))
    return Fingerprint(
        _digest(whole, step),
        made[0].conversation or conversation,
        position,
        "" if all(each.is_waiting for each in made) else step,
        made[0].tool if len({each.tool for each in made}) == 1 else "several tools",
    )


def remember_calls(answer: object, fingerprint: Fingerprint, key_digest: str) -> None:
    """Keep the digests of a stored answer's tool calls, for the request with their results."""
    conversation = fingerprint.conversation or fingerprint.request
    for item in items(answer, "output"):
        for call in tool_use.calls_in(item):
            key = _digest(key_digest, str(get(item, "call_id")))
            _made[key] = _read_call(call)._replace(conversation=conversation)
            if len(_made) > MAX_REMEMBERED:
                _made.popitem(last=False)


def _recall(result: ToolResult, key_digest: str) -> _Made:
    """A call that this process has not seen is taken to be unlike any other."""
    key = _digest(key_digest, str(result.call_id))
    return _made.get(key) or _Made(key, "a tool")


def _read_call(call: ToolCall) -> _Made:
    name, arguments = str(call.name), call.arguments
    # Codex can also wait from inside a script.
    is_waiting = name in _WAITING_TOOLS or (name == "exec" and ".write_stdin(" in str(arguments))
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if isinstance(arguments, dict) and "command" in arguments:
        # The model words a shell command's description anew each time.
        arguments = arguments | {"description": ""}
    tool = name if _TOOL_NAME.fullmatch(name) else "a tool"
    return _Made(_digest(name, json.dumps(arguments, sort_keys=True)), tool, is_waiting)


def _result_digest(result: ToolResult) -> str:
    blocks = result.content if isinstance(result.content, list) else [result.content]
    return _digest(*filter(None, (_without_noise(_text_of(block)) for block in blocks)))


def _text_of(block: object) -> str:
    match block:
        case str(text) | {"type": str(), "text": str(text)}:
            return text
    return json.dumps(block, sort_keys=True)


def _without_noise(text: str) -> str:
    text = text.rstrip()
    # Claude Code adds notes of its own to the end of some results.
    if text.endswith(_REMINDER_END):
        text = text.partition(f"\n{_REMINDER_START}")[0].rstrip()
    if len(text) <= 2 * _NOISY_EDGE:
        return _NOISE.sub("", text)
    start, middle, end = text[:_NOISY_EDGE], text[_NOISY_EDGE:-_NOISY_EDGE], text[-_NOISY_EDGE:]
    return _NOISE.sub("", start) + middle + _NOISE.sub("", end)


def _digest(*parts: str | bytes) -> str:
    encoded = (part.encode(errors="replace") if isinstance(part, str) else part for part in parts)
    return hashlib.sha256(b"\0".join(encoded)).hexdigest()[:16]
