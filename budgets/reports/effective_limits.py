"""Raises stay in force when a limit changes, so the ceiling that results is their sum."""

from django.db.models import Q, Sum

from budgets.models import Raise
from budgets.rules.amounts import show
from budgets.rules.limit_diff import Preview
from budgets.rules.limits import Budget
from budgets.rules.wording import budget_name
from budgets.store.transaction import Transaction

MOST_NAMED = 10


def after(tx: Transaction, change: Preview) -> list[str]:
    """A sentence for each raised budget whose limit the change sets."""
    in_force = Raise.objects.filter(Q(period_end=None) | Q(period_end__gt=tx.now), undone_at=None)
    sentences = []
    for *place, raised in in_force.values_list(*Budget._fields).annotate(Sum("amount")):
        budget = Budget(*place)
        old, new = change.old.enforced(budget.slot), change.new.enforced(budget.slot)
        if new is None or new.amount is None or old == new:
            continue
        configured = new.amount
        if run := tx.runs.get(budget.run):
            if run.has_ended:
                continue
            if run.cap is not None and budget[2:4] == ("run", "usd"):
                configured = min(configured, run.cap)
        added, limit = (show(a, budget.unit, exact=True) for a in (raised, configured + raised))
        until = " until its window ends" if tx.periods.end(budget.window) else ""
        sentences.append(
            f"Raises of {added} stay in force, so {budget_name(budget)} will allow {limit}{until}."
        )
    return sorted(sentences)[:MOST_NAMED]
