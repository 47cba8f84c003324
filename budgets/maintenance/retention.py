"""Prunes old rows. What they added to a total stays in it, and is noted there as pruned."""

import collections
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet

from budgets.access.policy import require
from budgets.access.principal import Action, Principal
from budgets.bills import tallies
from budgets.models import (
    BreakerState,
    Counter,
    Entry,
    Event,
    Memo,
    Payload,
    Period,
    Run,
    Turn,
    WouldRefuse,
)
from budgets.rules import billing_months
from budgets.rules.amounts import Amounts, add_to
from budgets.rules.errors import Invalid
from budgets.rules.wording import counted
from budgets.store.connections import pause_between_batches
from budgets.store.transaction import Transaction, locked, read

BATCH = 500
MAX_DAYS = 36_500
COUNTERS_OUTLIVE_BY = timedelta(days=1)
# Longer than a week, so that a weekly run's failures still count as in a row.
BREAKERS_FORGET_AFTER = timedelta(days=8)


def check_days(days: int) -> None:
    if not 1 <= days <= MAX_DAYS:
        raise Invalid(f"must be from 1 to {MAX_DAYS:,}", field="days")


def keep_for(tx: Transaction, actor: Principal, days: int) -> None:
    require(actor, Action.CONFIGURE)
    check_days(days)
    was, tx.brain.retention_days = tx.brain.retention_days, days
    if was != days:
        summary = f"Rows are now kept for {counted(days, 'day')}, not {was}."
        tx.emit(Event.Type.RETENTION_CHANGED, summary, {"before": was, "after": days}, actor)


def prune(days: int | None = None) -> collections.Counter[str]:
    """Returns how many rows of each kind went. The lock is held for one small batch at a time."""
    tx = read()
    days = tx.brain.retention_days if days is None else days
    check_days(days)
    cutoff = tx.now - timedelta(days=days)
    tallies.catch_up()
    counts: collections.Counter[str] = collections.Counter()
    for kind, prune_some in (
        ("ledger rows", _entries),
        ("turns", _turns),
        ("saved values", _payloads),
        ("events", _events),
    ):
        while True:
            with locked() as tx:
                count = prune_some(tx, cutoff)
            counts[kind] += count
            if count < BATCH:
                break
            pause_between_batches()
    _drop_past_counters()
    with locked():
        WouldRefuse.objects.filter(period_end__lt=cutoff).delete()
    _drop_idle_breaker_states()
    _drop(Memo.objects.filter(forget_at__lt=tx.now))
    return counts


def _drop_past_counters() -> None:
    """Only a window that is still open is ever checked. The totals keep the past."""
    tx = read()
    past = Period.objects.filter(end__lt=tx.now - COUNTERS_OUTLIVE_BY).values("key")
    ended = billing_months.first_key_ending(tx.now - COUNTERS_OUTLIVE_BY)
    is_past = Q(period__in=past) | Q(period__startswith=billing_months.BILLED, period__lt=ended)
    # One with an allowance says what its period drew from credit.
    _drop(Counter.objects.filter(is_past, allowance=None))
    drop_past_minutes(tx)


def drop_past_minutes(tx: Transaction) -> None:
    """A rate limit has a new counter each minute, so these cannot wait for the daily pruning."""
    _drop(Counter.objects.filter(period__gt="minute", period__lt=tx.periods.minute.key))


def _drop_idle_breaker_states() -> None:
    idle = BreakerState.objects.filter(changed_at__lt=read().now - BREAKERS_FORGET_AFTER, trip="")
    _drop(idle)


def _drop(rows: QuerySet[Any]) -> None:
    while keys := list(rows.values_list("pk", flat=True)[:BATCH]):
        with locked():
            rows.filter(pk__in=keys).delete()
        pause_between_batches()


def _entries(tx: Transaction, cutoff: datetime) -> int:
    entries = list(Entry.objects.filter(at__lt=cutoff).order_by("at")[:BATCH])
    if entries:
        # A row about the past may have come since `prune` began.
        tallies.catch_up()
    _note(tx, [(tx.total_keys(e, e.at), e.amounts) for e in entries])
    return Entry.objects.filter(id__in=[entry.id for entry in entries]).delete()[0]


def _turns(tx: Transaction, cutoff: datetime) -> int:
    old = Turn.objects.filter(at__lt=cutoff).exclude(state=Turn.State.OPEN)
    turns = list(old.order_by("at")[:BATCH])
    _note(tx, [(tx.total_keys(turn, turn.at), turn.counted) for turn in turns])
    return Turn.objects.filter(id__in=[turn.id for turn in turns]).delete()[0]


def _note(tx: Transaction, rows: list[tuple[list[str], Amounts]]) -> None:
    tx.totals.want(*(key for keys, _ in rows for key in keys))
    for keys, amounts in rows:
        for key in keys:
            add_to(tx.totals.save(tx.total(key)).pruned, amounts)


def _payloads(tx: Transaction, cutoff: datetime) -> int:
    """An unfinished run keeps its steps, however old."""
    unfinished = Run.objects.filter(state__in=Run.UNFINISHED).values("id")
    old = Payload.objects.filter(at__lt=cutoff).exclude(run__in=unfinished)
    return Payload.objects.filter(id__in=old.values("id")[:BATCH]).delete()[0]


def _events(tx: Transaction, cutoff: datetime) -> int:
    """Decisions are kept for good."""
    unfinished = Run.objects.filter(state__in=Run.UNFINISHED).values("id")
    old = Event.objects.filter(actor="", at__lt=cutoff).exclude(run__in=unfinished)
    return Event.objects.filter(id__in=old.values("id")[:BATCH]).delete()[0]
