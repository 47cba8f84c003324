"""One transaction's view of the money, and the lock under which it changes."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import OperationalError, transaction
from django.utils import timezone
from msgspec.structs import asdict

from budgets.models import (
    Brain,
    BreakerState,
    BusyBudget,
    Card,
    Counter,
    Entry,
    Event,
    LabelValue,
    Memo,
    PendingSpend,
    Run,
    Session,
    SessionOwner,
    Total,
    Turn,
    WouldRefuse,
)
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.names import new_id
from budgets.rules.subject import Subject
from budgets.store import bulk_sql, config_cache, new_counters, pending, rollups, twins
from budgets.store.bulk_sql import Rows
from budgets.store.calendar import Calendar
from budgets.store.connections import give_way, pause_between_batches, snapshot
from budgets.store.label_values import LabelValues
from budgets.store.rollups import Place, Spend

# Called after a commit that wrote events. They must return at once.
event_listeners: list[Callable[[], None]] = []
# The transaction that holds the lock in this thread, and whether `one_moment` is in force.
_current: "ContextVar[Transaction | None]" = ContextVar("transaction", default=None)
_is_one_moment = ContextVar("one_moment", default=False)


@dataclass
class HotRows:
    """Cached rows, valid until another transaction changes `Brain.stamp`."""

    stamp: str = ""
    counters: Rows[Counter] = field(default_factory=lambda: Rows(Counter))
    runs: Rows[Run] = field(default_factory=lambda: Rows(Run))
    breakers: Rows[BreakerState] = field(default_factory=lambda: Rows(BreakerState))
    values: Rows[LabelValue] = field(default_factory=lambda: Rows(LabelValue))
    session_owners: Rows[SessionOwner] = field(default_factory=lambda: Rows(SessionOwner))
    read_at: float = field(default_factory=time.monotonic)

    @property
    def saves(self) -> int:
        return sum([table.saves for table in self._tables])

    @property
    def size(self) -> int:
        return sum([table.size for table in self._tables])

    @property
    def _tables(self) -> tuple[Rows[Any], ...]:
        return self.counters, self.runs, self.breakers, self.values, self.session_owners


class Transaction:
    """Rows are loaded once, changed in memory, and written together at the end.

    A whole batch of commands shares one transaction, and a command that is rejected must leave
    nothing behind. So whatever changes a transaction makes all its checks first.
    """

    def __init__(self, brain: Brain, kept: HotRows | None = None) -> None:
        self.now = timezone.now()
        self.start_from(brain, kept)

    def start_from(self, brain: Brain, kept: HotRows | None = None) -> None:
        """Forget every row that has been read, and every change that has not been written."""
        self.brain = brain
        self.hot = kept if kept and kept.stamp == brain.stamp else HotRows(brain.stamp)
        self.counters, self.runs = self.hot.counters, self.hot.runs
        self.breakers, self.session_owners = self.hot.breakers, self.hot.session_owners
        self.values = LabelValues(self.hot.values, brain.labels_with_values)
        self.sessions = Rows(Session)
        self.turns = Rows(Turn)
        self.attempts = Rows(Turn, by="opens_attempt")
        self.reports = Rows(Entry, by="report")
        self.cards = Rows(Card, on_load=Card.as_its_kind)
        self.busy_budgets = Rows(BusyBudget)
        self.would_refuse = Rows(WouldRefuse)
        self.memos = Rows(Memo)
        self.entries: list[Entry] = []
        self.has_expired_turns = False
        self._totals = Rows(Total)
        self._totals_are_current = False
        self._models: Iterable[str] = ()
        self._spends: dict[tuple[Any, ...], Spend] = {}
        self._events: list[Event] = []
        self._brain_changed = False
        self._saves = self.hot.saves
        self._read_config()

    def _read_config(self) -> None:
        self.rules = config_cache.of(self.brain)
        self.config = self.rules.config.with_members(self.values.plan_of)
        self.calendar = Calendar(self.config.timezone, self.rules.periods, self.values)
        self.periods = self.calendar.at(self.now)
        if self.config.has_hourly_limits:
            self.calendar.keep_hours(self.now)

    def counter(self, key: str) -> Counter:
        """The counter with this key. One that has never been written starts now."""
        if counter := self.counters.get(key):
            return counter
        # Those that were wanted with it start too, so that a batch reads its totals only once.
        keys = {key, *(each for each in self.counters.absent if not self.counters.get(each))}
        self.counters.absent.clear()
        for counter in new_counters.from_totals(keys, self.config, self.periods):
            self.counters.remember(counter)
        return self.counters.get(key) or self.counters.remember(Counter(key, key.split("/", 2)[1]))

    @property
    def totals(self) -> Rows[Total]:
        """For reports. Reading them first adds up what is pending, so turns keep clear of them."""
        if not self._totals_are_current:
            catch_up()
            self._totals_are_current, self._models = True, rollups.known_models()
        return self._totals

    def total(self, key: str) -> Total:
        return rollups.total_in(self.totals, key)

    def total_of(self, subject: Subject, window: str = "total") -> Total:
        """In the calendar's present period, whatever the subject's billing day."""
        return self.total(Total.key_of(self.periods.key(window), *subject))

    def totals_of(self, subjects: list[Subject], window: str = "total") -> list[Total]:
        """`total_of` each, in one query."""
        self.totals.want(*(Total.key_of(self.periods.key(window), *each) for each in subjects))
        return [self.total_of(each, window) for each in subjects]

    def covered_total(self, key: str) -> Total:
        """To be read only. A model's, or a month's from a billing day, is a sum of several."""
        totals = self.totals
        keys = self.parts_of(key, self._models)
        if keys == [key]:
            return self.total(key)
        period, scope, name = key.split("/", 2)
        whole = Total(key=key, period=period, scope=scope, name=name)
        for part in totals.get_all(keys):
            whole.add(part.spent)
        return whole

    def parts_of(self, key: str, models: Iterable[str]) -> list[str]:
        """The keys of the totals that make up a budget's spend."""
        days = self.calendar.parts_of(key)
        return rollups.covered_keys(key, models) if days == [key] else days

    def total_keys(self, place: Place, at: datetime) -> list[str]:
        return rollups.total_keys(place, self.calendar.at(at))

    def keys_now(self, place: Place, at: datetime) -> list[str]:
        """`total_keys`, and those of the present minute and hour if the work falls in them."""
        keys = self.total_keys(place, at)
        short = [self.periods.minute] if self.config.has_rate_limits else []
        short += [self.periods.hour] if self.config.has_hourly_limits else []
        return keys + rollups.keys_in(place, [p.key for p in short if p.start <= at < p.end])

    def note_spend(
        self,
        place: Place,
        at: datetime,
        amounts: Mapping[str, int],
        usage: Mapping[str, int] | None = None,
    ) -> None:
        """Have amounts added to the place's totals after this commit."""
        key = rollups.spend_key(place, self.calendar.at(at))
        if key not in self._spends:
            self._spends[key] = Spend(place.role, place.scenario, place.run, place.labels, at, at)
        self._spends[key].add(at, amounts, usage or {})
        self._totals_are_current = False

    def roll_up(self) -> bool:
        """Add some pending spend to the totals. Returns whether more may be pending."""
        self.flush()
        if not (batch := pending.next_batch(self.calendar)):
            return False
        new = twins.new_among(self.rules, batch.subjects)
        batch.add_up()
        self._totals.forget()
        for summary, data in twins.to_tell(self.rules, self._totals.get_all(new)):
            self.emit(Event.Type.NAME_MISMATCHED, summary, data)
        return batch.has_more

    def emit(
        self,
        type: str,
        summary: str,
        data: dict[str, Any],
        actor: Actor = NOBODY,
        *,
        about: Subject | None = None,
        scenario: str = "",
        run: str = "",
        card: str = "",
    ) -> None:
        """Whoever reaches the subject that it is `about` can read it.

        Give a `scenario` and a `run` only if they are not those of that subject.
        """
        if about and not (scenario or run):
            run, scenario = about.value_of("run"), about.value_of("scenario")
            scenario = found.scenario if (found := self.runs.get(run)) else scenario
        event = Event(None, self.now, type, summary, data, scenario, run, card)
        event.actor, event.channel = actor.name, actor.channel
        event.subject = about.text if about else ""
        self._events.append(event)
        self.brain.event_counts[type] = self.brain.event_counts.get(type, 0) + 1
        self.save_brain()

    def save_brain(self) -> None:
        self._brain_changed = True

    def wake_waiters(self) -> None:
        self.brain.decisions += 1
        self.save_brain()

    def rules_changed(self) -> None:
        """Call after writing anything that `CachedConfig` holds, such as limits or freezes."""
        self._reload_config()
        self.store_periods()

    def keys_changed(self) -> None:
        """Call after changing a key that a process may have cached."""
        self.brain.keys_revision = new_id()
        self.wake_waiters()

    def store_periods(self) -> None:
        """The first transaction of a new period fixes when it starts and ends."""
        if self.calendar.unstored:
            bulk_sql.store(self.calendar.unstored)
            self.brain.review_due = True
            self._reload_config()

    def _reload_config(self) -> None:
        self.brain.revision = new_id()
        self.wake_waiters()
        self._read_config()

    def flush(self) -> None:
        """Write every change so far, so that queries see it. It is committed with the rest."""
        if _current.get() is not self:
            # One that is only read may be the first to see a new period, but must not store it.
            return
        self.store_periods()
        if self._saves != self.hot.saves:
            self.brain.stamp = self.hot.stamp = new_id()
            self._saves = self.hot.saves
            self.save_brain()
        cached = (
            self.counters,
            self._totals,
            self.sessions,
            self.session_owners,
            self.turns,
            self.runs,
            self.cards,
            self.busy_budgets,
            self.would_refuse,
            self.breakers,
            self.values.rows,
            self.memos,
        )
        spends = list(map(asdict, self._spends.values()))
        bulk_sql.store(
            *(rows.take_changed() for rows in cached),
            self.entries,
            [PendingSpend(None, self.now, spends)] if spends else [],
            self._events,
            [self.brain] if self._brain_changed else [],
        )
        if self._events:
            for listener in event_listeners:
                transaction.on_commit(listener, robust=True)
        self.entries, self._spends, self._events, self._brain_changed = [], {}, [], False


@contextmanager
def locked(kept: HotRows | None = None) -> Iterator[Transaction]:
    """Take the one lock. All is on disk when the block ends. Make no network call inside.

    Inside another such block it gives the same transaction, so that neither overwrites the other.
    """
    if outer := _current.get():
        with _nested(outer):
            yield outer
        return
    give_way()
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
    """A transaction to look at. It takes no lock, and nothing in it is written."""
    return Transaction(next(iter(bulk_sql.load(Brain, "id", [1])), None) or Brain())


def catch_up() -> None:
    """Bring the totals up to date with every commit so far. Call it before querying them."""
    if tx := _current.get():
        while tx.roll_up():
            pass
        return
    if _is_one_moment.get():
        return
    newest = PendingSpend.objects.order_by("-id").values_list("id", flat=True).first()
    # While the database takes no writes, reports still show what has been added up.
    with suppress(OperationalError):
        while newest:
            with locked() as tx:
                has_more = tx.roll_up()
            if not (has_more and PendingSpend.objects.filter(id__lte=newest).exists()):
                break
            pause_between_batches()


@contextmanager
def one_moment() -> Iterator[Transaction]:
    """Every read inside sees the same moment of the database, and keeps no writer waiting."""
    if _is_one_moment.get():
        yield read()
        return
    catch_up()
    token = _is_one_moment.set(True)
    try:
        with snapshot():
            yield read()
    finally:
        _is_one_moment.reset(token)
