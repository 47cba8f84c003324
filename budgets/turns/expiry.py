"""Turns that end without a word from their caller: a lease runs out, or an owner frees it."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from msgspec.structs import replace

from budgets.access.principal import Action, Principal
from budgets.accounting import ledger
from budgets.models import Entry, Event, Job, Turn
from budgets.rules.amounts import show, to_text, to_texts
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from budgets.rules.subject import Subject
from budgets.runs import payloads, resuming
from budgets.store.transaction import Transaction
from budgets.turns import jobs, settlement

EXPIRY_BATCH = 500
# The leases of a killed server's calls run out one by one, and owners hear of that once.
QUIET_MINUTES = 5


def due(now: datetime) -> QuerySet[Turn]:
    return Turn.objects.filter(expires_at__isnull=False, expires_at__lte=now)


def expire_due(tx: Transaction) -> None:
    tx.has_expired_turns = True
    turns = tx.turns.select(due(tx.now).order_by("expires_at")[:EXPIRY_BATCH])
    tx.runs.want(*(turn.run for turn in turns))
    for turn in turns:
        ledger.want_rows(tx, turn, turn.at, turn.model)
    for turn in turns:
        _expire(tx, turn)
        if turn.charge_on_expiry and turn.reserve:
            _charge(tx, turn)
    if calls := [turn for turn in turns if turn.provider]:
        _tell_of_lost_calls(tx, calls)


def _charge(tx: Transaction, turn: Turn) -> None:
    cost, others = settlement.cost_if_lost(turn), list[tuple[str, Cost]]()
    if turn.by_model and not turn.if_lost:
        # The job may still be running, so each model's budgets must keep their own share.
        cost, others = jobs.main_and_others(turn, jobs.as_reserved(turn, 1, cost.note))
    # A call's progress says whose credential it was on, and only a job has no progress.
    is_job = bool(turn.provider and not turn.if_lost)
    if is_job and Job.objects.filter(id=turn.id, details__is_callers_own=True).exists():
        # It will be on the caller's own bill, so the owner's must not seem to lack it.
        cost = replace(cost, is_callers_own=True)
        others = [(model, replace(each, is_callers_own=True)) for model, each in others]
    settlement.charge(tx, turn, cost, Entry.Source.EXPIRY, others)


def _tell_of_lost_calls(tx: Transaction, calls: list[Turn]) -> None:
    told_at = (
        Event.objects.filter(type=Event.Type.TURN_LOST)
        .order_by("-id")
        .values_list("at", flat=True)
        .first()
    )
    if told_at and tx.now - told_at < timedelta(minutes=QUIET_MINUTES):
        return
    price = sum(call.cost.get("usd_list", 0) for call in calls)
    what = "a call" if len(calls) == 1 else f"{len(calls):,} calls"
    summary = (
        f"The gateway has lost {what}, as happens when its server is killed. "
        f"The ledger has an estimate of {show(price)} for that, which an owner can correct. "
        f"Any more in the next {QUIET_MINUTES} minutes are booked likewise, with no further notice."
    )
    data = {"turns": [call.id for call in calls], "usd_list": to_text(price)}
    tx.emit(Event.Type.TURN_LOST, summary, data)


def free(tx: Transaction, actor: Principal, turn_id: str) -> Turn:
    """End a turn's lease with no charge. If its caller settles it later, that is still booked.

    The gateway learns of it when it next renews the lease. It then drops the call, and settles it.
    """
    turn = settlement.find_turn(tx, actor, Action.STEER, turn_id)
    if turn.state != Turn.State.OPEN:
        raise Rejected("conflict", f'Turn "{turn.id}" is {turn.state}, so it holds nothing.')
    turn.is_freed = True
    _expire(tx, turn)
    data = {"turn": turn.id, "role": turn.role, "reserve": to_texts(turn.reserve)}
    summary = f"Turn {turn.id} of role {turn.role} was freed."
    about = Subject("run", turn.run) if turn.run else Subject("key", turn.key)
    place = {"scenario": turn.scenario, "run": turn.run}
    tx.emit(Event.Type.TURN_FREED, summary, data, actor, about=about, **place)
    resuming.review(tx, "a turn was freed")
    return turn


def _expire(tx: Transaction, turn: Turn) -> None:
    settlement.close(tx, turn, Turn.State.EXPIRED)
    payloads.take_back_input(tx, turn)
