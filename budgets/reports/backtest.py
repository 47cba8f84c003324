"""How a limit would have fared against past spend. A dry run shows this."""

from django.db.models import Exists, OuterRef

from budgets.models import Period, Run, Total
from budgets.models.ledger import FOREVER
from budgets.reports import leaders
from budgets.reports.timelines import PAST, recent_totals
from budgets.reports.top_spenders import spent_in
from budgets.rules.amounts import show
from budgets.rules.limits import Budget, Slot
from budgets.rules.windows import FOLLOWS, RUN_WINDOWS
from budgets.store.transaction import Transaction

PAST_RUNS = 100


def backtest(tx: Transaction, slot: Slot, amount: int) -> str:
    """A sentence on how often past totals reached `amount`. Empty if there is no past to go by."""
    limit = show(amount, slot.unit, exact=True)
    if slot.window in RUN_WINDOWS:
        reached, runs = _runs_reaching(tx, slot, amount)
        return f"{limit} would have been reached in {reached} of the last {runs} runs." * bool(runs)
    if slot.window not in PAST or not tx.total(Total.key_of(FOREVER, "brain", "")).spent:
        return ""
    count = PAST[slot.window]
    reached = _periods_reaching(tx, slot, max(amount, 1))
    word = "on" if slot.window == "day" else "in"
    return f"{limit} would have been reached {word} {reached} of the last {count} {slot.window}s."


def _with_own_limit(tx: Transaction, default: Slot) -> set[str]:
    return {
        name
        for scope, name, window, unit in tx.config.limits
        if name and (scope, "", window, unit) == default
    }


def _periods_reaching(tx: Transaction, slot: Slot, amount: int) -> int:
    if slot.tier != "default":
        totals = recent_totals(tx, Budget(*slot))
        return sum(total.spent.get(slot.unit, 0) >= amount for total in totals)
    past = recent_totals(tx, Budget("brain", "", slot.window))
    others = _with_own_limit(tx, slot)
    known = {total.period: leaders.reach(total, slot, amount, others) for total in past}
    unknown = [period for period, reached in known.items() if reached is None]
    under = Total.objects.filter(period=OuterRef("key"), scope=slot.scope).exclude(name__in=others)
    reaching = under.alias(amount=spent_in(slot.unit)).filter(amount__gte=amount)
    found = Period.objects.filter(Exists(reaching), key__in=unknown).count()
    return found + sum(map(bool, known.values()))


def _runs_reaching(tx: Transaction, slot: Slot, amount: int) -> tuple[int, int]:
    if slot.name:
        runs = Run.objects.filter(scenario=slot.name)
    else:
        runs = Run.objects.exclude(scenario__in=_with_own_limit(tx, slot))
    recent = list(runs.order_by("-created_at").values_list("id", "created_at")[:PAST_RUNS])
    periods = [FOREVER]
    if recent and slot.window != "run":
        since = Period.objects.filter(window=FOLLOWS[slot.window], end__gt=recent[-1][1])
        periods = list(since.order_by("-start").values_list("key", flat=True)[: PAST["day"]])
    keys = (Total.key_of(period, "run", run) for period in periods for run, _ in recent)
    totals = tx.totals.get_all(keys)
    reached = {total.name for total in totals if total.spent.get(slot.unit, 0) >= max(amount, 1)}
    return len(reached), len(recent)
