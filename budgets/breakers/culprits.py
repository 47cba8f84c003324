"""Whom a breaker counts for and stops: a role, or one customer, person, session or run in it."""

from msgspec import Struct

from budgets.access import keys, sessions
from budgets.models import BreakerState
from budgets.rules.labels import Labels
from budgets.rules.subject import Subject
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction

# Each value of these labels is somebody else, who is not to be stopped for another's runaway.
PEOPLE = ("person", "customer")


class Culprit(Struct, frozen=True):
    """Where several subjects meet, such as one session of one customer in one role."""

    role: str
    # A session, a run, or the role again.
    subject: Subject
    # It is only the work that has these labels, such as one customer's.
    labels: Labels = {}

    @classmethod
    def in_role(cls, role: str, labels: Labels | None = None) -> "Culprit":
        return cls(role, Subject("role", role), labels or {})

    @classmethod
    def smallest(cls, tx: Transaction, place: Place) -> "Culprit":
        labels = pins_of(tx, place) | _only(place.labels, PEOPLE)
        if session := place.labels.get("session"):
            return cls(place.role, Subject("session", session), labels)
        if place.run:
            return cls(place.role, Subject("run", place.run), labels)
        return cls.in_role(place.role, labels)

    @property
    def is_whole_role(self) -> bool:
        return self == self.in_role(self.role)

    @property
    def subjects(self) -> set[Subject]:
        labels = (Subject(*label) for label in self.labels.items())
        return {Subject("role", self.role), self.subject, *labels}

    @property
    def key(self) -> str:
        labels = map("=".join, sorted(self.labels.items()))
        # No name can hold a line break.
        return "\n".join([self.role, *self.subject, *labels])

    def covers(self, place: Place) -> bool:
        has = {**place.labels, "role": place.role, "run": place.run}.items()
        return place.role == self.role and self.subject in has and self.labels.items() <= has

    def __str__(self) -> str:
        """Such as "role bot", "customer acme" or "session main of customer acme"."""
        if self.is_whole_role:
            return f"role {self.role}"
        names = {} if self.subject.value_of("role") else dict([self.subject])
        if self.labels and "session" in names:
            names["session"] = sessions.as_called(names["session"])
        names |= _only(self.labels, PEOPLE) | dict(sorted(self.labels.items()))
        return " of ".join(f"{kind} {name}" for kind, name in names.items())


def pins_of(tx: Transaction, place: Place) -> Labels:
    """Those of the work's labels that its key pins, which its caller therefore cannot make up."""
    key = keys.behind(tx, place.labels)
    return _only(place.labels, tuple(key.own_labels)) if key and key.labels else {}


def _only(labels: Labels, names: tuple[str, ...]) -> Labels:
    return {name: labels[name] for name in names if name in labels}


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
        tx.breakers.want(Culprit.in_role(place.role).key)
    if in_force.spend:
        tx.breakers.want(Culprit.in_role(place.role, pins_of(tx, place)).key)
    # The end of every gateway call is noted among the repeats.
    counts_repeats = counts_repeats or "provider" in place.labels
    if in_force.failures or (counts_repeats and in_force.repeats):
        tx.breakers.want(Culprit.smallest(tx, place).key)
