"""Stores a change to the limits, the rates or the time zone."""

from collections.abc import Callable
from dataclasses import replace

from budgets.accounting.balances import left_out_mark
from budgets.models import Event, Incident, Period, Raise, Run, StoredLimit, StoredRate, Total
from budgets.models.ledger import FOREVER
from budgets.rules.actors import Actor
from budgets.rules.errors import Rejected
from budgets.rules.limit_diff import Preview
from budgets.rules.limits import Config, Limit, Slot
from budgets.rules.names import new_id
from budgets.rules.windows import RUN_WINDOWS
from budgets.runs.resuming import review
from budgets.store.transaction import Transaction

# Makes the wanted limits from the present ones. A `Change` is one.
Edit = Callable[[Config], Config]

SUMMARY_LINES = 3


def preview(tx: Transaction, edit: Edit) -> Preview:
    return Preview(tx.config, edit(tx.config))


def check_sha(change: Preview, sha: str) -> None:
    # With nothing left to change, the request is a repeat of one that has been committed.
    if change.diff and sha != change.sha:
        message = "The limits have changed since that dry run, or it was of another change."
        raise Rejected("stale_sha", f"{message} Do the dry run again.", field="sha")


def commit(
    tx: Transaction, actor: Actor, edit: Edit, sha: str | None = None, card: str = ""
) -> Preview:
    """Apply all of an edit. Spend and raises stay as they are."""
    change = preview(tx, edit)
    if sha is not None:
        check_sha(change, sha)
    if not change.diff:
        return change
    _store_limits(tx, change)
    _store_rates(change)
    if change.moves_zone:
        _move_zone(tx, change.new.timezone)
    tx.rules_changed()
    _emit(tx, actor, change, card)
    review(tx, "a limit was changed")
    return change


def _store_limits(tx: Transaction, change: Preview) -> None:
    changed = set(change.slots)
    stored = StoredLimit.objects.values_list("id", *Slot._fields)
    StoredLimit.objects.filter(id__in=[row[0] for row in stored if row[1:] in changed]).delete()
    rows = []
    for slot in change.slots:
        if limit := change.new.limits.get(slot):
            since = _starting_point(tx, slot, limit)
            rows.append(
                StoredLimit(**slot._asdict(), **limit.options, amount=limit.amount, since=since)
            )
    StoredLimit.objects.bulk_create(rows, batch_size=1000)


def _starting_point(tx: Transaction, slot: Slot, limit: Limit) -> str:
    """A `from_now` limit keeps the start of the one that it replaces, or else starts now."""
    if limit.counts != "from_now" or limit.amount is None:
        return ""
    if (was := tx.config.lookup(slot)) and was.limit.since:
        return was.limit.since
    limit = replace(limit, since=new_id())
    for total in _totals_under(tx, slot):
        if spent := total.spent.get(slot.unit):
            total.marks[left_out_mark(slot.unit, limit)] = spent
            tx.totals.save(total)
    return limit.since


def _totals_under(tx: Transaction, slot: Slot) -> list[Total]:
    period = tx.periods.key(slot.window)
    if slot.window in RUN_WINDOWS:
        runs = Run.objects.filter(state__in=Run.UNFINISHED)
        runs = runs.filter(scenario=slot.name) if slot.name else runs
        return tx.totals.get_all(Total.key_of(period, "run", r.id) for r in runs.only("id"))
    if slot.name:
        return tx.totals.get_all([Total.key_of(period, slot.scope, slot.name)])
    return tx.totals.select(Total.objects.filter(period=period, scope=slot.scope))


def _store_rates(change: Preview) -> None:
    StoredRate.objects.filter(model__in=change.models).delete()
    StoredRate.objects.bulk_create(
        StoredRate(model, rate.model_dump(mode="json", exclude_none=True))
        for model in change.models
        if (rate := change.new.rates.get(model))
    )


def _move_zone(tx: Transaction, zone: str) -> None:
    """Open windows keep their end, unless they hold no spend, no raise and no card."""
    tx.brain.timezone = zone
    has_spend = tx.total(Total.key_of(FOREVER, "brain", "")).spent
    in_use = (model.objects.filter(period_end__gt=tx.now).exists() for model in (Raise, Incident))
    if not has_spend and not any(in_use):
        Period.objects.all().delete()


def _emit(tx: Transaction, actor: Actor, change: Preview, card: str) -> None:
    summary = "; ".join(line[2:] for line in change.diff[:SUMMARY_LINES])
    if more := change.diff[SUMMARY_LINES:]:
        summary += f"; and {len(more)} more"
    data = {
        "diff": change.diff,
        "before": change.before,
        "after": change.after,
        "widens": change.widens,
        "card": card or None,
    }
    scenarios = {slot.name if slot.scope == "scenario" else "" for slot in change.slots}
    scenario = scenarios.pop() if len(scenarios) == 1 else ""
    summary = f"Limits changed: {summary}."
    tx.emit(Event.Type.LIMITS_CHANGED, summary, data, actor, scenario=scenario, card=card)
