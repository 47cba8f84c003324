"""The size of a call's input, from its request and from the provider's count of an earlier call.

A call that continues a conversation repeats an earlier call's input, and adds to it.
"""

import hashlib
import time

from msgspec import Struct

from spendgate.gateway import memory
from spendgate.gateway.bound import text_tokens
from spendgate.gateway.memory import Count, Recalled
from spendgate.gateway.read.prompt import Piece, Prompt

# Stands for input that only the context window bounds.
UNKNOWN = 10**9
# A count is looked for among this many of a conversation's latest starts.
MOST_NEW_MESSAGES = 40
# Encrypted reasoning and the like hold text that has about this many bytes to a token.
SEALED_BYTES_PER_TOKEN = 3


class InputSize(Struct, frozen=True):
    """In tokens."""

    # True whatever the tokenizer: a token for each byte of text.
    bound: int = 0
    likely: int = 0
    # What the provider has counted before, and how much of that it should have in its cache.
    known: int = 0
    cached: int = 0
    # A smaller bound, once one has been sought and found.
    tightened: int | None = None
    # The input is stored at the provider, where it can grow after it has been counted.
    can_grow: bool = False

    @property
    def most(self) -> int:
        return self.bound if self.tightened is None else min(self.bound, self.tightened)


class Position(Struct, frozen=True):
    """Where a call stands in its conversation. It holds no text."""

    # The key under which its own count is remembered, and a digest of its instructions and tools.
    key: str = ""
    head: str = ""
    # The earlier count includes this many of its messages, and perhaps its head.
    known_messages: int = 0
    is_head_known: bool = False


def starts_of(prompt: Prompt, owner: str) -> dict[int, str]:
    """The keys for the counts of a prompt's longest starts, by their number of messages.

    `owner` names the key, the provider and the model. No count is shared between two owners.
    """
    pieces, starts = [prompt.head, *prompt.messages], {}
    shortest = max(len(pieces) - MOST_NEW_MESSAGES, 0)
    chain = hashlib.sha256(f"{owner} {prompt.follows}".encode(errors="replace"))
    chain.update(b"".join([piece.digest for piece in pieces[:shortest]]))
    for messages in range(shortest, len(pieces)):
        chain.update(pieces[messages].digest)
        starts[messages] = chain.hexdigest()[:32]
    return dict(reversed(starts.items()))


def answer_key(provider_url: str, answer_id: str) -> str:
    return memory.key_of("answer", provider_url, answer_id)


def measure(
    prompt: Prompt, starts: dict[int, str], followed: Count | None, recalled: Recalled
) -> tuple[InputSize, Position]:
    """`followed` is the count of the stored answer that the prompt follows."""
    key, head = next(iter(starts.values()), ""), prompt.head.digest.hex()[:16]
    earlier, position = Count(), Position(key, head)
    if followed:
        earlier, position = followed, Position(key, head, 0, followed.head == head)
    for messages, start in starts.items():
        if (count := recalled.fact(Count, start)) and count.tokens:
            earlier, position = count, Position(key, head, messages, is_head_known=True)
            break

    new = _together(_new_pieces(prompt, position))
    is_hidden = prompt.has_stored_input or bool(prompt.follows and not earlier.tokens)
    cached = earlier.tokens if position.is_head_known and time.time() < earlier.cached_until else 0
    if is_hidden or new.is_hidden:
        size = InputSize(UNKNOWN, UNKNOWN, earlier.tokens, cached, None, prompt.has_stored_input)
        return size, position
    sure = earlier.tokens + new.media_tokens
    likely = new.likely_text_tokens + new.sealed_bytes // SEALED_BYTES_PER_TOKEN
    bound = sure + new.text_bytes + new.sealed_bytes
    return InputSize(bound, sure + likely, earlier.tokens, cached), position


def ample_tokens(prompt: Prompt, size: InputSize, position: Position) -> int:
    """For a provider that cannot count: all that the request shows, and nothing for the rest."""
    pieces = _new_pieces(prompt, position)
    new, text = _together(pieces), b"".join(piece.text for piece in pieces)
    sealed = 2 * new.sealed_bytes // SEALED_BYTES_PER_TOKEN
    return size.known + new.media_tokens + text_tokens.ample_tokens(text) + sealed


def _new_pieces(prompt: Prompt, position: Position) -> list[Piece]:
    pieces = prompt.messages[position.known_messages :]
    if not position.is_head_known:
        pieces = [prompt.head, prompt.options, Piece(media_tokens=prompt.added_tokens), *pieces]
    return pieces


def _together(pieces: list[Piece]) -> Piece:
    _, size, likely, media, sealed, hidden, *_ = zip(Piece(), *pieces, strict=True)
    return Piece(b"", sum(size), sum(likely), sum(media), sum(sealed), any(hidden))
