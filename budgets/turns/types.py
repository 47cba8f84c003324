"""What a caller asks for, and the answers that it can get."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict

from budgets.accounting.balances import Need
from budgets.breakers.repeats import Fingerprint
from budgets.models import Key, Turn
from budgets.rules.amounts import Amounts
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from budgets.rules.labels import Labels
from budgets.rules.verdict import Balance, Verdict
from budgets.store.transaction import Transaction

DEFAULT_TTL = 15 * 60


class Reservation(Struct, frozen=True):
    amounts: Amounts
    # Units that the turn cannot spend at all, such as usd on a subscription. A budget in one of
    # them lets the turn pass even when it is spent, unless its limit is 0.
    free_of: tuple[str, ...] = ()
    # A sentence on how the amounts came about. It is shown with a refusal and on its card.
    note: str = ""
    # The caller could make it smaller, by asking the provider for a count.
    is_loose: bool = False
    # What to book in place of `amounts` if the lease runs out before its first renewal.
    if_lost: Cost | None = None
    # What each model can use, by its name in the `Ask`. Without it, all is `Ask.model`'s.
    by_model: Mapping[str, Amounts] = {}


def at_list_price_too(amounts: Amounts) -> Amounts:
    """The amounts above zero, with metered dollars counted in `usd_list` as well."""
    listed = max(amounts.get("usd", 0), amounts.get("usd_list", 0))
    return {unit: amount for unit, amount in (amounts | {"usd_list": listed}).items() if amount}


class Substitute(Struct):
    """A gateway call on a cheaper model. It is worked out only once admission wants it."""

    # Gives its ask for a model, or None if that model cannot take the call.
    read: Callable[[str], Awaitable["Ask | None"]]
    tighten: Callable[[], Awaitable[None]]
    # The model that admission wants, and the one that `ask` was read for.
    wanted: str = ""
    model: str = ""
    ask: "Ask | None" = None
    may_tighten: bool = True

    async def prepare(self) -> None:
        """Do the next thing that admission needs, which cannot be done under the lock."""
        if self.model == self.wanted:
            self.may_tighten = False
            await self.tighten()
        else:
            self.model, self.may_tighten = self.wanted, True
            self.ask = await self.read(self.model)


class Ask(Struct, frozen=True):
    """A caller's request to start a turn."""

    id: str
    role: str = ""
    scenario: str = ""
    run: str = ""
    parent: str = ""
    kind: str = ""
    attended: bool = False
    attempt: str = ""
    reserve: Amounts = {}
    max_usd: int | None = None
    ttl: int = DEFAULT_TTL
    # None means that the caller did not say. The turn is then charged, unless its key is revoked.
    charge_on_expiry: bool | None = None
    lease: int | None = None
    # Set by the gateway alone. Only it can then settle, void or extend the turn.
    provider: str = ""
    model: str = ""
    # Every other model that the call can use, such as an advisor or a fallback.
    other_models: tuple[str, ...] = ()
    # Gives `reserve` under the lock, from the rates and the room in its budgets at that moment. It
    # may be called several times, and the last answer is the one that counts.
    fit: Callable[[Transaction, list[Balance]], Reservation] | None = None
    labels: Labels = {}
    # What the gateway has recognised, such as a session. Any label that is given comes first.
    detected_labels: Labels = {}
    # The coding agent that the gateway has recognised.
    program: str = ""
    fingerprint: Fingerprint | None = None
    substitute: Substitute | None = None

    def digest(self, role: str) -> str:
        # Stored digests have False for a caller that did not say.
        fields = asdict(self) | {"charge_on_expiry": bool(self.charge_on_expiry)}
        content = [value for name, value in fields.items() if name not in _NOT_CONTENT]
        # Only if there are any, so that the digests stored before there were labels still match.
        content += sorted(self.labels.items())
        return short_digest(role, sorted(self.reserve.items()), content)


_NOT_CONTENT = frozenset(
    {"id", "role", "reserve", "lease", "fit"}
    | {"labels", "detected_labels", "program", "fingerprint", "other_models", "substitute"}
)


class Admitted(Struct, frozen=True):
    turn: Turn
    # What was sent to the run since its last turn.
    input: list[Any] = []
    lease: int | None = None


class Refusal(Struct, frozen=True):
    """A turn that may not start.

    Its category is budget_refused, budget_busy, rate_limited, frozen, breaker_tripped or
    credit_exhausted.
    """

    category: str
    message: str
    balances: list[Balance] = []
    # The same budgets, as entries of the status.
    budgets: list[dict[str, Any]] = []
    run: dict[str, Any] | None = None
    # A person has said no, or nobody is asked, so there is nothing to wait for.
    is_final: bool = False
    # Seconds after which asking again may work with no decision by anyone. 0 if it will not.
    retry_after: int = 0

    # The rest tells a caller that waits when its answer may have changed.
    # `Brain.decisions` when this was answered.
    decisions: int = 0
    # `Brain.revision`, if the turn's reservation was worked out from that revision's prices.
    priced_at: str = ""
    key: Key = field(default_factory=Key)
    need: Need | None = None
    # The card of the breaker that refused it.
    card: str = ""
    # The reason of the freeze or the breaker that refused it.
    held_by: str = ""
    # If `message` has been put in a customer's words: what it would have told anyone else.
    full_message: str = ""

    @property
    def is_busy(self) -> bool:
        return self.category == Verdict.BUSY.value

    @property
    def is_for_customer(self) -> bool:
        """If so, its message is fit to be passed on, and nothing may be added to it."""
        return bool(self.full_message)


def short_digest(*content: object) -> str:
    return hashlib.blake2b(repr(content).encode(), digest_size=8).hexdigest()


def conflict(what: str, id: str) -> Rejected:
    message = f'The {what} "{id}" was already sent with other content.'
    return Rejected("conflict", message, field="id")
