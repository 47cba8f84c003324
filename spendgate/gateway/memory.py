"""What the gateway remembers between calls. It is in the database, so every server knows it.

Only digests, counts and names are kept. But for `Maker` and `BatchSize`, a lost fact costs only
precision.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar

from budgets.models import Memo
from budgets.store import bulk_sql
from budgets.store.connections import SharedRead
from budgets.store.transaction import Transaction
from budgets.store.writer import Command, writer


class Count(NamedTuple):
    """What the provider counted for the start of a conversation, or for a stored answer."""

    tokens: int = 0
    # Until when the provider should have it in its cache, in seconds since 1970.
    cached_until: float = 0
    # The gateway's cap, if that cut the answer short.
    cut_at: int = 0
    # For a stored answer: a digest of the instructions and tools that the count includes.
    head: str = ""


class MadeCall(NamedTuple):
    """A tool call that a model has made."""

    digest: str
    tool: str
    is_waiting: bool = False
    # Set if it is remembered from a stored answer.
    conversation: str = ""


class ModelHabits(NamedTuple):
    """What one provider has shown of a model, and no request or price list says."""

    longest_answer: int = 0
    # It has refused a cap that did not fit in its context window beside the input.
    has_small_window: bool = False
    # An answer has named a tier or a region, so an account that can choose those stands behind it.
    has_account: bool = False
    # What the account has chosen when a request did not.
    tier: str = ""
    regional: bool = False


class Maker(NamedTuple):
    """Who made something that is stored at a provider."""

    binding: str
    # A conversation stays until it is deleted, and an answer only for a month.
    is_lasting: bool = False
    # The id of the `Job` that it is, or that made it. That may have been booked since.
    job: str = ""
    # The gateway did not see it made, and the binding was only the first to name it.
    is_claim: bool = False


class BatchSize(NamedTuple):
    """The most that a batch can use. A place is a request in it, such as "line 3"."""

    # The provider's name, and for a file, the route that its lines name.
    provider: str
    endpoint: str
    requests: int
    # Each model, with the first place that can use it.
    models: Sequence[tuple[str, str]]
    # The sums of a `Tally`, each as the fields of a `Usage`.
    parts: Sequence[dict[str, Any]]
    # How many requests set no cap on their output.
    uncapped: int
    # The first place that nothing bounds, the field there, and what to do about it.
    unbounded: Sequence[str]


Fact = Count | MadeCall | ModelHabits | Maker | BatchSize
F = TypeVar("F", bound=Fact)

# Longer than OpenAI keeps an answer that can be followed.
KEPT_FOR = timedelta(days=32)


class Recalled(dict[str, dict[str, Any]]):
    def fact(self, kind: type[F], key: str) -> F | None:
        stored = self.get(key)
        if stored is None:
            return None
        # A newer release may have added fields.
        known = {name: stored[name] for name in kind._fields if name in stored}
        return kind(**known)


def key_of(*parts: str | bytes) -> str:
    encoded = [part.encode(errors="replace") if isinstance(part, str) else part for part in parts]
    return hashlib.sha256(b"\0".join(encoded)).hexdigest()[:32]


async def recall(keys: Collection[str]) -> Recalled:
    if not keys:
        return Recalled()
    found = await _shared_read.including(keys)
    return Recalled({key: found[key] for key in keys if key in found})


def load(keys: Collection[str]) -> Recalled:
    return Recalled(bulk_sql.load_values(Memo, ("key", "fact"), "key", list(keys)))


_shared_read = SharedRead(load)


async def store(facts: Mapping[str, Fact]) -> None:
    """For facts that come with no settlement."""
    await writer.submit(Command(lambda tx: keep(tx, facts)))


def keep(tx: Transaction, facts: Mapping[str, Fact]) -> None:
    """The facts are committed with what they came from."""
    for key, fact in facts.items():
        forget_at = _forget_at(fact, tx.now)
        tx.memos.save(bulk_sql.new(Memo, key=key, fact=fact._asdict(), forget_at=forget_at))


def _forget_at(fact: Fact, now: datetime) -> datetime | None:
    return None if isinstance(fact, Maker) and fact.is_lasting else now + KEPT_FOR
