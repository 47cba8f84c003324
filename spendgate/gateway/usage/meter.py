"""Keeps what is needed to price an answer. Each API has a subclass that knows its shape."""

import json
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from pydantic_core import to_json

from budgets.pricing.usage import get, label
from spendgate.gateway.apis.error import Error
from spendgate.gateway.bound.text_tokens import weighed_tokens
from spendgate.gateway.read.prompt import ToolCall

# The output in all that was not parsed is estimated from this many of its latest parts.
_SAMPLED_PARTS = 6
_SAMPLED_BYTES = 2000


def decoded(data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


class Meter(ABC):
    # Whether the text that went by, and the time, say how much of a broken stream was made.
    can_estimate = True
    # An event that has none of these adds only to the output. Without any, each event is read.
    signs: tuple[bytes, ...] = ()

    def __init__(self) -> None:
        # In the shape of a whole answer.
        self.response: dict[str, Any] = {}
        self.has_final_usage = False
        self.has_ended = False
        self.error: object = None
        # The model stopped because it had written up to its cap, or an event suggests that it has.
        self.hit_cap = False
        self.may_have_hit_cap = False
        # Estimated from the text in the events that it has read.
        self.tokens_seen = 0
        self._skipped_bytes = 0
        self._sample: deque[bytes] = deque(maxlen=_SAMPLED_PARTS)
        # How often the provider has run a tool of its own.
        self.tool_uses = 0
        # The ids of the files that those tools have written.
        self.files_written: list[str] = []
        # An API that has background calls tells this whenever `response` has been replaced.
        self.on_response: Callable[[], None] = lambda: None

    @abstractmethod
    def read_event(self, event: dict[str, Any]) -> None:
        """Take note of one event's usage, output, error or end."""

    def read_whole(self, content: object, size: int) -> None:
        """For an answer of `size` bytes that did not come as a stream."""
        if isinstance(content, dict):
            self.response, self.error = content, content.get("error")
        self.has_final_usage, self.tokens_seen = True, size

    def skip(self, events: bytes) -> bytes:
        """Take whole events that add only to the output, without parsing them."""
        self._skipped_bytes += (size := len(events))
        sample_end = events.find(b"\n\n", _SAMPLED_BYTES) if size > _SAMPLED_BYTES else -1
        self._sample.append(events if sample_end < 0 else events[: sample_end + 2])
        return events

    def estimate_output(self) -> int:
        """The tokens that have gone by. Only an answer with no usage needs this."""
        if self._skipped_bytes:
            sample, before = b"".join(self._sample), self.tokens_seen
            for line in sample.splitlines():
                if line.startswith(b"data:") and isinstance(event := decoded(line[5:]), dict):
                    self.read_event(event)
            sampled = self.tokens_seen - before
            self.tokens_seen = before + -(-sampled * self._skipped_bytes // len(sample))
            self._skipped_bytes = 0
        return self.tokens_seen

    def hides(self, event: dict[str, Any]) -> bool:
        """Whether to keep an event from the caller."""
        return False

    def error_event(self, error: Error, body: dict[str, Any]) -> bytes:
        """Ends a stream with one of the gateway's errors. `body` is that in the API's shape."""
        return b"data: %s\n\n" % to_json(body)

    @property
    def answer_id(self) -> str:
        return label(self.response, "id")

    @property
    def names_tier_or_region(self) -> bool:
        """Whether the answer says how the provider's account had it served."""
        return bool(self.response.get("service_tier"))

    @property
    def item_ids(self) -> Sequence[str]:
        """Those that a later request can name in place of a part of this answer."""
        return ()

    @property
    def tool_calls(self) -> Sequence[ToolCall]:
        """Those whose results a later request can bring without repeating them."""
        return ()

    def keep(self, source: object, *names: str) -> None:
        for name in names:
            if value := get(source, name):
                self.response[name] = value

    def count_output(self, delta: object) -> None:
        if isinstance(delta, str):
            self.tokens_seen += weighed_tokens(delta.encode(errors="replace"))
        elif isinstance(delta, list):
            for item in delta:
                self.count_output(item)
        elif isinstance(delta, dict):
            for name, value in delta.items():
                if name not in ("type", "role", "signature"):
                    self.count_output(value)
