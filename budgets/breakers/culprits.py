"""Whom a breaker counts for and stops: a role, or one session or run within a role."""

from typing import NamedTuple

from budgets.models import BreakerState
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction


class Culprit(NamedTuple):
    role: str
    # One of "session", "run" and "role".
    scope: str
    name: str

    @classmethod
    def whole_role(cls, role: str) -> "Culprit":
        return cls(role, "role", role)

    @classmethod
    def smallest(cls, place: Place) -> "Culprit":
        if session := place.labels.get("session"):
            return cls(place.role, "session", session)
        return cls(place.role, "run", place.run) if place.run else cls.whole_role(place.role)

    @property
    def key(self) -> str:
        # No name can hold a line break.
        return "\n".join(self)

    def covers(self, place: Place) -> bool:
        names = {"role": place.role, "run": place.run, "session": place.labels.get("session")}
        return bool(place.role == self.role and names[self.scope] == self.name)

    def __str__(self) -> str:
        return f"{self.scope} {self.name}"


def state_of(tx: Transaction, culprit: Culprit) -> BreakerState:
    """What has been counted for a culprit. Call `save` after changing it."""
    key = culprit.key
    return tx.breakers.get(key) or tx.breakers.remember(BreakerState(key, tx.now))


def save(tx: Transaction, state: BreakerState) -> None:
    state.changed_at = tx.now
    tx.breakers.save(state)


def want_states(tx: Transaction, place: Place, *, counts_repeats: bool = False) -> None:
    """Have the rows that the breakers will need for some work loaded with the rest of the batch."""
    in_force = tx.config.breakers.for_role(place.role)
    if in_force.stopping or in_force.spend:
        tx.breakers.want(Culprit.whole_role(place.role).key)
    if in_force.failures or (counts_repeats and in_force.repeats):
        tx.breakers.want(Culprit.smallest(place).key)
