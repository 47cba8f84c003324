"""Remembers how many tokens the provider counted for recent calls, so the next needs no guess.

A call that continues a conversation repeats an earlier call's input and adds to it. Only digests
and counts are kept, never text. They live in one process, and a miss only costs precision.
"""

import hashlib
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

from budgets.pricing.usage import INPUTS, OUTPUTS, Usage
from spendgate.gateway.input_size import Piece

# At ten calls a second, this outlasts the providers' caches.
MAX_REMEMBERED = 5000
# Room for error in the estimate of what is new, as a share of the whole input.
MARGIN = 0.08
# Providers keep a prompt in their cache for at least this long.
CACHE_SECONDS = 5 * 60


@dataclass(frozen=True, slots=True)
class Prompt:
    """A request's input, in the order in which a conversation grows."""

    # The instructions, tools and options, which usually stay the same from call to call.
    head: Piece
    messages: list[Piece]
    # The id of a stored answer that the messages follow.
    follows: str = ""
    # A part of the input is stored at the provider, where the gateway cannot see it change.
    has_stored_input: bool = False
    # For its fingerprint: the messages as they were sent, and a digest of the remaining fields.
    decoded: Sequence[Any] = ()
    options: bytes = b""


@dataclass(slots=True)
class Counted:
    """What the provider counted for one call."""

    tokens: int
    # The likely estimate for the same input, or 0 if it has not been worked out.
    estimated: int
    is_cached: bool
    at: float


@dataclass(frozen=True, slots=True)
class Recognised:
    """What is known of a call's input from an earlier call."""

    most: int
    likely: int
    # How much of it the provider should still have in its cache.
    cached: int


@dataclass(frozen=True, slots=True)
class Position:
    """Where a call stands in its conversation. It holds no text."""

    head_digest: bytes
    digest: bytes
    recognised: Recognised | None = None
    # The likely estimate for the whole input, if it was recognised.
    estimated: int = 0


_counted: OrderedDict[bytes, Counted] = OrderedDict()


def locate(prompt: Prompt, owner: str) -> Position:
    """Find the longest start of this prompt that was counted before. Safe in any thread.

    `owner` names the key and the provider. No count is shared between two owners.
    """
    head_digest = _chained(owner.encode(), prompt.head.digest)
    start = _chained(head_digest, prompt.follows.encode(errors="replace"))
    digests = list(accumulate((piece.digest for piece in prompt.messages), _chained, initial=start))
    position = Position(head_digest, digests[-1])
    for known in reversed(range(len(digests))):
        if earlier := _counted.get(digests[known]):
            return _continued(position, prompt, known, earlier)
    return position


def _continued(position: Position, prompt: Prompt, known: int, earlier: Counted) -> Position:
    """The first `known` messages were counted as `earlier`."""
    old, new = [prompt.head, *prompt.messages[:known]], prompt.messages[known:]
    if not earlier.estimated:
        # This is slow, and sub-agents and retries continue from the same call many times.
        earlier.estimated = earlier.tokens if prompt.follows else _likely_tokens(old)
    old_estimate, new_estimate = earlier.estimated, _likely_tokens(new)
    # A tokenizer that cut the old text more finely than was estimated will do so with the new.
    fineness = max(earlier.tokens / max(old_estimate, 1), 1)
    at_most = earlier.tokens + sum(piece.most_tokens() for piece in new)
    likely = min(earlier.tokens + round(new_estimate * fineness), at_most)
    is_warm = earlier.is_cached and time.monotonic() - earlier.at < CACHE_SECONDS
    recognised = Recognised(
        most=min(round(likely * (1 + MARGIN)), at_most),
        likely=likely,
        cached=earlier.tokens if is_warm else 0,
    )
    return replace(position, recognised=recognised, estimated=old_estimate + new_estimate)


def remember(position: Position, usage: Usage, *, caches_unasked: bool, answer_id: str) -> None:
    """Keep a call's count. `answer_id` is given if a later call can name the answer to follow."""
    used = {kind for kind, count in usage.counts.items() if count}
    # With a fee, a tool has run at the provider, and the count includes what the tool read.
    if not usage.input_tokens or used - {*INPUTS, *OUTPUTS}:
        return
    # A first call has nothing to read from the cache, and not every provider reports its writes.
    is_cached = any(kind.startswith("cache") for kind in used) or (
        caches_unasked and position.recognised is None
    )
    counted = Counted(usage.input_tokens, position.estimated, is_cached, time.monotonic())
    _keep(position.digest, counted)
    if answer_id:
        tokens = usage.input_tokens + usage.output_tokens
        follower = _chained(position.head_digest, answer_id.encode(errors="replace"))
        _keep(follower, replace(counted, tokens=tokens, estimated=0))


def _keep(digest: bytes, counted: Counted) -> None:
    _counted[digest] = counted
    _counted.move_to_end(digest)
    if len(_counted) > MAX_REMEMBERED:
        _counted.popitem(last=False)


def _likely_tokens(pieces: list[Piece]) -> int:
    return sum(piece.likely_tokens() for piece in pieces)


def _chained(before: bytes, addition: bytes) -> bytes:
    return hashlib.sha256(before + addition).digest()
