"""One transaction's view of the money, and the lock under which it changes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, Protocol

from django.db import transaction
from django.utils import timezone

from budgets.models import (
    Brain,
    BusyBudget,
    Entry,
    Event,
    Incident,
    Run,
    Session,
    Share,
    Total,
    Turn,
)
from budgets.models.ledger import FOREVER, LEADERS
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.names import new_id
from budgets.store import bulk_sql, config_cache
from budgets.store.bulk_sql import Rows
from budgets.store.calendar import Calendar

# Called after a commit that wrote events. They must return at once.
event_listeners: list[Callable[[], None]] = []
_current: "ContextVar[Transaction | None]" = ContextVar("transaction", default=None)


class Place(Protocol):
    """Whose work something is."""

    @property
    def role(self) -> Any: ...
    @property
    def scenario(self) -> Any: ...
    @property
    def run(self) -> Any: ...


@dataclass
class HotRows:
    """The rows that nearly every turn touches. They are good while the brain has this stamp."""

    stamp: str = ""
    totals: Rows[Total] = field(default_factory=lambda: Rows(Total))
    shares: Rows[Share] = field(default_factory=lambda: Rows(Share))
    runs: Rows[Run] = field(default_factory=lambda: Rows(Run))
    read_at: float = field(default_factory=time.monotonic)

    @property
    def saves(self) -> int:
        return self.totals.saves + self.shares.saves + self.runs.saves


class Transaction:
    """Rows are loaded once, changed in memory, and written together at the end.

    Whatever changes a book makes all its checks first: a book is shared by a whole batch of
    commands, and one that is rejected must leave nothing behind.
    """

    def __init__(self, brain: Brain, kept: HotRows | None = None) -> None:
        self.now = timezone.now()
        self.start_from(brain, kept)

    def start_from(self, brain: Brain, kept: HotRows | None = None) -> None:
        """Forget every row that has been read, and every change that has not been written."""
        self.brain = brain
        self.hot = kept if kept and kept.stamp == brain.stamp else HotRows(brain.stamp)
        self.totals, self.shares, self.runs = self.hot.totals, self.hot.shares, self.hot.runs
        self.sessions = Rows(Session)
        self.turns = Rows(Turn)
        self.attempts = Rows(Turn, by="opens_attempt")
        self.reports = Rows(Entry, by="report")
        self.incidents = Rows(Incident)
        self.busy_budgets = Rows(BusyBudget)
        self.entries: list[Entry] = []
        self.has_expired_turns = False
        self._events: list[Event] = []
        self._brain_changed = False
        self._saves = self.hot.saves
        self._read_rules()

    def _read_rules(self) -> None:
        self.rules = config_cache.of(self.brain)
        self.config = self.rules.config
        self.calendar = Calendar(self.config.timezone, self.rules.periods)
        self.periods = self.calendar.at(self.now)

    def total(self, key: str) -> Total:
        """The total with this key. One that has never been written is empty."""
        if total := self.totals.get(key):
            return total
        period, scope, name = key.split("/", 2)
        return self.totals.remember(Total(key, period, scope, name, {}, {}, {}, {}, {}))

    def total_keys(self, place: Place, at: datetime, model: str = "") -> tuple[str, ...]:
        """The totals in which some work counts."""
        day, week, month = self.calendar.at(at)
        names = place.role, place.scenario, place.run, model
        return _total_keys(day.key, week.key, month.key, *names)

    def totals_to_change(self, place: Place, at: datetime, model: str = "") -> list[Total]:
        totals = self.totals.save_all(self.total_keys(place, at, model), self.total)
        for total in totals:
            total.marks.pop(LEADERS, None)
        return totals

    def emit(
        self,
        type: str,
        summary: str,
        data: dict[str, Any],
        actor: Actor = NOBODY,
        *,
        scenario: str = "",
        run: str = "",
        card: str = "",
    ) -> None:
        who, channel = actor
        event = Event(None, self.now, type, summary, data, scenario, run, card, who, channel)
        self._events.append(event)
        self.brain.event_counts[type] = self.brain.event_counts.get(type, 0) + 1
        self.save_brain()

    def save_brain(self) -> None:
        self._brain_changed = True

    def wake_waiters(self) -> None:
        self.brain.decisions += 1
        self.save_brain()

    def rules_changed(self) -> None:
        """Call after writing limits, rates, freezes, keys or periods."""
        self.brain.revision = new_id()
        self.wake_waiters()
        self._read_rules()
        self.store_periods()

    def store_periods(self) -> None:
        if self.calendar.unstored:
            bulk_sql.store(self.calendar.unstored)
            self.brain.review_due = True
            self.rules_changed()

    def flush(self) -> None:
        self.store_periods()
        if self._saves != self.hot.saves:
            self.brain.stamp = self.hot.stamp = new_id()
            self.save_brain()
        seen = (
            self.totals,
            self.shares,
            self.sessions,
            self.turns,
            self.runs,
            self.incidents,
            self.busy_budgets,
        )
        brain = [self.brain] * self._brain_changed
        bulk_sql.store(*(rows.take_changed() for rows in seen), self.entries, self._events, brain)
        if self._events:
            for listener in event_listeners:
                transaction.on_commit(listener, robust=True)
        self.entries, self._events, self._brain_changed = [], [], False


@lru_cache(maxsize=1024)
def _total_keys(
    day: str, week: str, month: str, role: str, scenario: str, run: str, model: str
) -> tuple[str, ...]:
    shared = (day, week, month, FOREVER)
    keys = [Total.key_of(period, "brain", "") for period in shared]
    for scope, name, periods in (
        ("role", role, shared),
        ("scenario", scenario, shared),
        ("run", run, (day, week, FOREVER)),
        ("model", model, shared),
    ):
        if name:
            keys += [Total.key_of(period, scope, name) for period in periods]
    return tuple(keys)


@contextmanager
def locked(kept: HotRows | None = None) -> Iterator[Transaction]:
    """Take the one lock. All is on disk when the block ends. Make no network call inside.

    Inside another such block it gives the same transaction, so that neither overwrites the other.
    """
    if outer := _current.get():
        with _nested(outer):
            yield outer
        return
    # On SQLite, beginning the transaction is what takes the lock.
    with transaction.atomic():
        tx = Transaction(_lock_brain(), kept)
        token = _current.set(tx)
        try:
            tx.store_periods()
            yield tx
            tx.flush()
        except BaseException:
            # Whoever has kept these rows must not use what was never written.
            tx.hot.stamp = ""
            raise
        finally:
            _current.reset(token)


@contextmanager
def _nested(tx: Transaction) -> Iterator[None]:
    """If the block fails, only its own changes are undone."""
    tx.flush()
    try:
        with transaction.atomic():
            yield
            tx.flush()
    except Exception:
        tx.hot.stamp = ""
        tx.start_from(_lock_brain())
        raise


def _lock_brain() -> Brain:
    if not (found := bulk_sql.load(Brain, "id", [1], lock=True)):
        Brain.objects.bulk_create([Brain()], ignore_conflicts=True)
        found = bulk_sql.load(Brain, "id", [1], lock=True)
    return found[0]


def read() -> Transaction:
    """A book to look at. It takes no lock, and nothing in it is written."""
    return Transaction(next(iter(bulk_sql.load(Brain, "id", [1])), None) or Brain())
