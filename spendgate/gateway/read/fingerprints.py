"""Gives each call the fingerprint by which the breaker for repeats knows it again.

It is built from the digests that the messages already have, and from the latest tool calls and
their results. Only digests and a tool's name outlive the call.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from starlette.requests import Request

from budgets.breakers.repeats import Fingerprint
from spendgate.gateway import memory
from spendgate.gateway.memory import MadeCall, Recalled
from spendgate.gateway.read.prompt import Prompt, ToolCall, ToolResult

# Sub-agents share their session, and Claude Code and Codex tell them apart by these.
_SUB_AGENT_HEADERS = (b"x-claude-code-agent-id", b"thread-id")

# With these, a coding agent waits for a long command or a sub-agent. No news is their usual result.
_WAITING_TOOLS = frozenset(
    {"write_stdin", "wait", "wait_agent", "sleep", "BashOutput", "TaskOutput", "Sleep"}
)
_SHELL_TOOLS = frozenset(
    {"Bash", "bash", "shell", "shell_command", "local_shell", "exec", "exec_command"}
    | {"run_shell_command", "PowerShell"}
)
_LONGEST_POLL = 2000
# A command that pauses this long before or after its work is polling: "sleep 30; gh run view".
_PAUSE = re.compile(r"\bsleep\W{1,3}(?:[5-9]|[1-9]\d+|[1-9][mh])\b", re.IGNORECASE)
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


@dataclass(frozen=True, slots=True)
class Step:
    """The results that the model has not answered yet, and the calls that they come from."""

    calls: Sequence[ToolCall] = ()
    results: Sequence[ToolResult] = ()

    def memory_keys(self, owner: str) -> list[str]:
        """A request that follows a stored answer holds only the results of that answer's calls."""
        return [] if self.calls else [_call_key(owner, each.call_id) for each in self.results]


def latest_step(prompt: Prompt) -> Step:
    calls: list[ToolCall] = []
    results: list[ToolResult] = []
    for use in map(prompt.tool_use, reversed(prompt.decoded)) if prompt.tool_use else ():
        if use.results:
            if calls:
                break
            results += use.results
        elif use.is_the_models:
            if not results:
                break
            calls += use.calls
        elif calls:
            break
    return Step(calls, results)


def of_prompt(
    request: Request, prompt: Prompt, step: Step, owner: str, recalled: Recalled
) -> Fingerprint:
    speaker = b"".join(value for name, value in request.headers.raw if name in _SUB_AGENT_HEADERS)
    contents = [piece.digest_without_ids for piece in prompt.messages]
    settings = prompt.follows, prompt.head.digest, prompt.options.digest
    whole = _digest(request.scope["path"], speaker, *settings, b"\0".join(contents))
    uses = map(prompt.tool_use, prompt.decoded) if prompt.tool_use else ()
    first_use = next((place for place, use in enumerate(uses) if use.calls or use.results), None)
    if first_use is None:
        return Fingerprint(whole)

    # What comes before the first tool call stays the same while a conversation grows.
    conversation = _digest(speaker, *contents[:first_use])
    if not step.results:
        return Fingerprint(whole, conversation)
    # A call that is not remembered is taken to be unlike any other.
    made = [_read_call(call) for call in step.calls] or [
        recalled.fact(MadeCall, key) or MadeCall(key, "a tool") for key in step.memory_keys(owner)
    ]
    digests = *sorted(each.digest for each in made), *sorted(map(_result_digest, step.results))
    return Fingerprint(
        _digest(whole, *digests),
        made[0].conversation or conversation,
        _digest(prompt.follows, b"\0".join([piece.digest for piece in prompt.messages])),
        "" if all(each.is_waiting for each in made) else _digest(*digests),
        made[0].tool if len({each.tool for each in made}) == 1 else "several tools",
    )


def to_remember(
    calls: Sequence[ToolCall], fingerprint: Fingerprint, owner: str
) -> dict[str, MadeCall]:
    """A stored answer's tool calls, for the request that will bring their results."""
    conversation = fingerprint.conversation or fingerprint.request
    return {
        _call_key(owner, call.call_id): _read_call(call)._replace(conversation=conversation)
        for call in calls
    }


def _call_key(owner: str, call_id: object) -> str:
    return memory.key_of("tool call", owner, str(call_id))


def _read_call(call: ToolCall) -> MadeCall:
    name, arguments = str(call.name), call.arguments
    # Codex can also wait from inside a script.
    is_waiting = name in _WAITING_TOOLS or (name == "exec" and ".write_stdin(" in str(arguments))
    if name in _SHELL_TOOLS:
        is_waiting |= bool(_PAUSE.search(str(arguments)[:_LONGEST_POLL]))
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    if isinstance(arguments, dict) and "command" in arguments:
        # The model words a shell command's description anew each time.
        arguments = arguments | {"description": ""}
    tool = name if _TOOL_NAME.fullmatch(name) else "a tool"
    return MadeCall(_digest(name, json.dumps(arguments, sort_keys=True)), tool, is_waiting)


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
    return memory.key_of(*parts)[:16]
