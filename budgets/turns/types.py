"""What a caller asks for, and the answers that it can get."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from budgets import keys
from budgets.models import Key, Run, Turn
from budgets.rules.amounts import Amounts
from budgets.rules.errors import Rejected
from budgets.rules.verdict import Balance
from budgets.store.transaction import Transaction

DEFAULT_TTL = 15 * 60


@dataclass(frozen=True, slots=True)
class Ask:
    id: str
    role: str = ""
    scenario: str = ""
    run: str = ""
    parent: str = ""
    kind: str = ""
    attended: bool = False
    attempt: str = ""
    reserve: Amounts = field(default_factory=dict)
    max_usd: int | None = None
    ttl: int = DEFAULT_TTL
    charge_on_expiry: bool = False
    lease: int | None = None
    # Set by the gateway alone. Only it can then settle, void or extend the turn.
    provider: str = ""
    model: str = ""
    # Gives `reserve` under the lock, so that it follows the owners' rates of that moment.
    worst_case: Callable[[Transaction], Amounts] | None = None

    def digest(self, role: str) -> str:
        content = [getattr(self, name) for name in self.__slots__ if name not in _NOT_CONTENT]
        return short_digest(role, sorted(self.reserve.items()), content)


_NOT_CONTENT = ("id", "role", "reserve", "lease", "worst_case")


@dataclass(frozen=True, slots=True)
class Admitted:
    turn: Turn
    # What was sent to the run since its last turn.
    input: list[Any] = field(default_factory=list)
    lease: int | None = None


@dataclass(frozen=True, slots=True)
class Refusal:
    """A turn that may not start: budget_refused, budget_busy, frozen or credit_exhausted."""

    category: str
    message: str
    balances: list[Balance] = field(default_factory=list)
    # The same budgets, as entries of the status.
    budgets: list[dict[str, Any]] = field(default_factory=list)
    run: dict[str, Any] | None = None
    # A person has said no, so there is nothing to wait for.
    is_final: bool = False
    # The brain's count of decisions when this was answered.
    decisions: int = 0


def short_digest(*content: object) -> str:
    return hashlib.blake2b(repr(content).encode(), digest_size=8).hexdigest()


def scenario_of(key: Key, named: str, run: Run | None) -> str:
    """The scenario of some work. That of its run stands, and no other may be named."""
    scenario = keys.scenario_for(key, named)
    if run is None:
        return scenario
    keys.check_run(key, run)
    if scenario and scenario != run.scenario:
        has = f'is in scenario "{run.scenario}"' if run.scenario else "has no scenario"
        message = f'Run "{run.id}" {has}, and that never changes.'
        raise Rejected("conflict", message, field="scenario")
    return run.scenario


def conflict(what: str, id: str) -> Rejected:
    message = f'The {what} "{id}" was already sent with other content.'
    return Rejected("conflict", message, field="id")
