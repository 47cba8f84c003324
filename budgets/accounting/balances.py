"""What a turn needs, and where the budgets that it touches stand."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from budgets.models import Counter, LabelValue, Total, Turn
from budgets.models.label_values import credit_name
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import Amounts
from budgets.rules.config import Tiered, Tiers
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.labels import Labels
from budgets.rules.limits import Budget, Limit
from budgets.rules.models import MODEL, covers
from budgets.rules.stored import from_stored
from budgets.rules.subject import ALL_AGENTS, Subject
from budgets.rules.verdict import Balance, Verdict
from budgets.rules.windows import RUN_WINDOWS
from budgets.store.calendar import Periods
from budgets.store.rollups import Place, spend_key
from budgets.store.transaction import Transaction

CACHED_PLACES = 1000


class Need(Struct, frozen=True):
    """Whose work a turn is, and how much it asks for. A card and a paused run keep a copy."""

    role: str
    scenario: str = ""
    run: str = ""
    amounts: Amounts = {}
    ancestors: list[str] = []
    # As in `Reservation`.
    free_of: list[str] = []
    note: str = ""
    labels: Labels = {}
    # For a call that can use several models: what each may use of `amounts`.
    by_model: dict[str, Amounts] = {}
    # For a refused call that a cheaper model could take: its need there, as JSON.
    cheaper: dict[str, Any] = {}

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "Need":
        return from_stored(cls, stored)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def asked_of(self, budget: Budget) -> int:
        return budget.share_of(self.amounts, self.by_model)


def total_key(tx: Transaction, budget: Budget) -> str:
    subject = budget.subject
    return Total.key_of(tx.periods.key(budget.window, subject), *subject)


def counter_key(periods: Periods, budget: Budget) -> str:
    subject = budget.subject
    return Counter.key_of(budget.unit, Total.key_of(periods.key(budget.window, subject), *subject))


def counter_of(tx: Transaction, balance: Balance) -> Counter:
    return tx.counter(Counter.key_of(balance.budget.unit, balance.total_key))


def want_counters(tx: Transaction, place: Place, at: datetime | None = None) -> None:
    """Have the counters of some work loaded with the rest of the batch."""
    tx.counters.want(*[check.counter_key for check in checks_at(tx, place, at)])


def subjects_of(place: Place, families: Iterable[str] = ()) -> list[Subject]:
    """All that some work belongs to, all agents first.

    That has each model that the work can use, and those of the `families` that cover one.
    """
    own = (("role", place.role), ("scenario", place.scenario), ("run", place.run))
    found = [ALL_AGENTS, *(Subject(*each) for each in own if each[1])]
    found += [Subject.label(*label) for label in place.labels.items()]
    found += [Subject(MODEL, model) for model in _models_of(place)]
    models = [value for dimension, value in found if dimension == MODEL]
    found += [Subject(MODEL, each) for each in families if any(covers(each, m) for m in models)]
    return list(dict.fromkeys(found))


def _models_of(place: Place) -> tuple[str, ...]:
    """Only work that has yet to end can have several. A ledger row is for one model."""
    return tuple(place.by_model) if isinstance(place, Need | Turn) else ()


class Check(NamedTuple):
    """A budget that has a limit, with all about one of its periods that no turn changes."""

    budget: Budget
    limit: Limit
    tier: str
    total_key: str
    counter_key: str
    resets_at: datetime | None


_checks_by_place: dict[tuple[Any, ...], list[Check]] = {}


def checks_at(tx: Transaction, place: Place, at: datetime | None = None) -> list[Check]:
    """Every budget with a limit that some work counts in, the brain's first.

    A turn needs this list eight times between its admission and its settlement, so it is cached.
    """
    periods, run = tx.calendar.at(at) if at else tx.periods, tx.runs.get(place.run)
    hour = periods.hour.key if tx.config.has_hourly_limits else ""
    # A minute that is over is never read again, so nothing more is counted in it.
    is_this_minute = tx.config.has_rate_limits and periods.minute == tx.periods.minute
    short = hour, periods.minute.key if is_this_minute else ""
    values = tx.values.among(place.labels) if tx.values.labels else ()
    revisions = tx.rules.revision, *[value.revision for value in values]
    key = revisions, run and run.cap, short, spend_key(place, periods), _models_of(place)
    if (checks := _checks_by_place.get(key)) is None:
        subjects = subjects_of(place, tx.config.limited_families)
        labels = tx.config.limited_labels
        subjects = [each for each in subjects if each.dimension in labels or not each.is_label]
        limits = (pair for each in subjects for pair in limits_of(tx, each, place.scenario))
        checks = [_check(periods, *pair) for pair in limits]
        checks = [each for each in checks if is_this_minute or not each.budget.is_rate_limit]
        if len(_checks_by_place) >= CACHED_PLACES:
            _checks_by_place.clear()
        if not (run and run.cap is not None and _counts_runs_from_now(tx, place.scenario)):
            _checks_by_place[key] = checks
    return checks


def _counts_runs_from_now(tx: Transaction, scenario: str) -> bool:
    """If so, a run's counter decides whether its cap or this limit is the lower."""
    tiered = tx.config.limits_of(Subject("scenario", scenario)).get(("run", "usd"))
    return bool(tiered and tiered.limit.since)


def _check(periods: Periods, budget: Budget, tiered: Tiered) -> Check:
    subject = budget.subject
    period = periods.of(budget.window, subject)
    key = Total.key_of(period.key if period else FOREVER, *subject)
    resets_at = period.end if period else None
    return Check(budget, *tiered, key, Counter.key_of(budget.unit, key), resets_at)


def balance_of(tx: Transaction, budget: Budget) -> Balance | None:
    """Where a budget stands in its current period. None if it has no limit."""
    limits = dict(limits_of(tx, budget.subject, budget.name))
    return _balance(tx, _check(tx.periods, budget, limits[budget])) if budget in limits else None


def balances_of(tx: Transaction, budgets: Collection[Budget]) -> dict[Budget, Balance]:
    """Of those that have a limit, in a fixed number of queries."""
    tx.values.want(budget.subject for budget in budgets)
    tx.runs.want(*(budget.run for budget in budgets))
    tx.counters.want(*(counter_key(tx.periods, budget) for budget in budgets))
    return {budget: balance for budget in budgets if (balance := balance_of(tx, budget))}


def with_scenario(tx: Transaction, budget: Budget) -> Budget:
    """Whoever names a run's budget may leave its scenario out."""
    if not budget.run:
        return budget
    run = tx.runs.get(budget.run)
    if run is None or budget.name not in ("", run.scenario):
        where = f' in scenario "{budget.name}"' if budget.name else ""
        raise Rejected("not_found", f'There is no run "{budget.run}"{where}.', field="run")
    return budget._replace(name=run.scenario)


def get_raisable_budget(tx: Transaction, budget: Budget) -> Balance:
    """The balance of a budget that is to be raised."""
    budget = with_scenario(tx, budget)
    if (run := tx.runs.get(budget.run)) and run.has_ended:
        raise Rejected("run_ended", f'Run "{run.id}" has ended as {run.state}.', field="run")
    balance = balance_of(tx, budget)
    if balance is None or balance.limit.is_watched:
        why = "is only watched, and refuses nothing" if balance else "has no limit"
        raise Rejected("not_found", f"There is nothing to raise: {budget} {why}.")
    if budget.is_rate_limit:
        raise Invalid("A raise would end with the minute. Change the limit instead.")
    return balance


def balances_in(tx: Transaction, subject: Subject) -> list[Balance]:
    """The budgets with a limit of one subject."""
    return [_balance(tx, _check(tx.periods, *pair)) for pair in limits_of(tx, subject)]


def watched_in(tx: Transaction, subject: Subject) -> list[Balance]:
    """The watched limits of one subject, with those beside an enforced default or a run's cap."""
    owner, run = _limited_as(tx, subject)
    watched = _budgets(owner, run, tx.config.watched_of(owner))
    return [_balance(tx, _check(tx.periods, *pair)) for pair in watched]


def balances_at(tx: Transaction, place: Place) -> list[Balance]:
    """The enforced budgets of some work. Whatever can stop or shrink a turn reads only these."""
    return [_balance(tx, check) for check in checks_at(tx, place) if not check.limit.is_watched]


def balances_for(tx: Transaction, need: Need) -> list[Balance]:
    need = as_sent_now(tx, need)
    return weigh(tx, balances_at(tx, need), need)


def as_sent_now(tx: Transaction, need: Need) -> Need:
    """A stored need, or its form on a cheaper model if that is where its call would go now."""
    if not (need.cheaper and tx.config.cheaper):
        return need
    other = Need.read(need.cheaper)
    balances, others = (weigh(tx, balances_at(tx, each), each) for each in (need, other))
    is_due = any(balance.wants_cheaper for balance in balances)
    return other if is_due and can_stand_in(tx, need, balances, other, others) else need


def can_stand_in(
    tx: Transaction, need: Need, balances: list[Balance], other: Need, others: list[Balance]
) -> bool:
    """Whether work may move to a cheaper model: none of that one's own limits refuses it.

    Neither model may be frozen, so that the move is also no way round a freeze.
    """
    subjects = (subjects_of(each, tx.rules.frozen_families) for each in (need, other))
    if any(s in tx.rules.frozen and s.dimension == MODEL for each in subjects for s in each):
        return False
    shared = {balance.budget for balance in balances}
    return all(each.budget in shared or each.verdict is not Verdict.REFUSED for each in others)


def weigh(tx: Transaction, balances: list[Balance], need: Need) -> list[Balance]:
    """Note on each balance what the turn asks of it, and what the turn's ancestors hold in it."""
    for balance in balances:
        balance.asked, balance.held = need.asked_of(balance.budget), 0
        balance.is_free = balance.budget.unit in need.free_of
    for ancestor in tx.turns.get_all(need.ancestors):
        if ancestor.state == Turn.State.OPEN and ancestor.reserve:
            keys = {check.total_key for check in checks_at(tx, ancestor, ancestor.at)}
            for balance in balances:
                if balance.total_key in keys:
                    balance.held += balance.budget.share_of(ancestor.reserve, ancestor.by_model)
    return balances


def blocking_budgets(tx: Transaction, need: Need) -> list[Balance]:
    """Those that keep work paused. A rate limit does not, since it refills within a minute."""
    refusing = (each for each in balances_for(tx, need) if each.verdict is Verdict.REFUSED)
    return [each for each in refusing if not each.budget.is_rate_limit]


def limits_of(
    tx: Transaction, subject: Subject, scenario: str | None = None
) -> list[tuple[Budget, Tiered]]:
    """For a run that may not be stored yet, give its `scenario`."""
    owner, run = _limited_as(tx, subject, scenario)
    limits = tx.config.limits_of(owner)
    if run and (found := tx.runs.get(run)) and found.cap is not None:
        budget = Budget(*owner, "run", "usd", run)
        capped = _capped(tx, budget, found.cap, limits.get(("run", "usd")))
        limits = {**limits, ("run", "usd"): capped}
    return _budgets(owner, run, limits)


def _limited_as(
    tx: Transaction, subject: Subject, scenario: str | None = None
) -> tuple[Subject, str]:
    """Whose limits hold for a subject, and its id if it is a run. A run's are its scenario's."""
    if not (id := subject.value_of("run")):
        return subject, ""
    if scenario is None and (run := tx.runs.get(id)):
        scenario = run.scenario
    return Subject("scenario", scenario or ""), id


def _budgets(owner: Subject, run: str, limits: Tiers) -> list[tuple[Budget, Tiered]]:
    return [
        (Budget(owner.scope, owner.name, window, unit, run), tiered)
        for (window, unit), tiered in limits.items()
        if (window in RUN_WINDOWS) == bool(run)
    ]


def _capped(tx: Transaction, budget: Budget, cap: int, configured: Tiered | None) -> Tiered:
    if configured is None or configured.limit.is_watched:
        return Tiered(Limit(cap), "cap")
    # Hard either way: otherwise lowering a soft limit to just under the cap would loosen the run.
    limit = replace(configured.limit, ceiling="hard")
    left_out = (
        tx.counter(counter_key(tx.periods, budget)).left_out.get(limit.since, 0)
        if limit.since
        else 0
    )
    if (limit.amount or 0) + left_out < cap:
        return Tiered(limit, configured.tier)
    return Tiered(replace(limit, amount=cap, counts="window", since=""), "cap")


def _balance(tx: Transaction, check: Check) -> Balance:
    budget, limit, tier, total_key, counter_key, resets_at = check
    counter = tx.counter(counter_key)
    spent = counter.spent
    if limit.since:
        spent = max(spent - counter.left_out.get(limit.since, 0), 0)
    raised = 0 if limit.is_watched else counter.raised
    amounts = limit.amount or 0, raised, spent, counter.reserved
    balance = Balance(budget, limit, tier, *amounts, counter.period, resets_at, total_key)
    balance.has_cheaper_raise = counter.cheaper_raises > 0
    if tx.values.labels and budget.scope == "label" and (value := tx.values.get(budget.subject)):
        balance.plan = value.plan if tier == "plan" else ""
        if value.credit and not limit.is_watched:
            balance.credit, balance.drawn = value.credit.get(credit_name(budget), 0), counter.drawn
            balance.reserved += min(_credit_held_earlier(tx, value, check), balance.credit)
    return balance


def _credit_held_earlier(tx: Transaction, value: LabelValue, check: Check) -> int:
    """What the turns that are still open from earlier periods may draw when they settle."""
    keys = value.reserved_in.get(credit_name(check.budget), ())
    held = 0
    for counter in tx.counters.get_all(key for key in keys if key != check.counter_key):
        spent = counter.spent - counter.left_out.get(check.limit.since, 0)
        unused = max((counter.allowance or 0) + counter.raised + counter.drawn - spent, 0)
        held += max(counter.reserved - unused, 0)
    return held
