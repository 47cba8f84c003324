"""Where the money stands: an entry for every budget that has a limit."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet

from budgets import keys
from budgets.accounting.balances import (
    Subject,
    balances_in,
    counter_key,
    counter_of,
    limits_of,
    total_subject,
    watched_in,
)
from budgets.approvals import incidents
from budgets.models import Counter, Key, Run, Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import to_text
from budgets.rules.errors import Invalid
from budgets.rules.labels import SESSION_IDLE, label_id
from budgets.rules.limits import Budget, default_name
from budgets.rules.verdict import Balance
from budgets.rules.windows import WINDOWS
from budgets.store.transaction import Transaction, catch_up

PAGE_SUBJECTS = 200
# A label may have any number of values, so lists have only the latest that inherit a limit.
RECENT_VALUES = 200


def names(tx: Transaction, scope: str) -> list[str]:
    """The roles, scenarios or label values that have been seen, have a limit, or are frozen."""
    catch_up()
    named = {slot[1] for slot in (*tx.config.limits, *tx.rules.frozen) if slot[0] == scope}
    if scope != "label":
        seen = Total.objects.filter(period=FOREVER, scope=scope).values_list("name", flat=True)
        return sorted({*seen, *named} - {""})
    for label in named & tx.config.limited_labels:
        latest = Total.objects.filter(scope=label, last_at__isnull=False).order_by("-last_at")
        if label == "session":
            # One that is over would stay in every list, as full as it was.
            latest = latest.filter(last_at__gt=tx.now - SESSION_IDLE)
        values = latest.values_list("name", flat=True)[:RECENT_VALUES]
        named.update(label_id(label, value) for value in values)
    return sorted(named - tx.config.limited_labels)


def is_known(tx: Transaction, scope: str, name: str) -> bool:
    """Whether any work has had this name, or it has a limit, or is frozen."""
    if scope != "label":
        return name in names(tx, scope)
    if any(slot[:2] == (scope, name) for slot in (*tx.config.limits, *tx.rules.frozen)):
        return True
    subject = total_subject(Budget(scope, name, "total"))
    return tx.total(Total.key_of(FOREVER, *subject)).first_at is not None


def subjects(
    tx: Transaction, scope: str = "", name: str = "", run: str = "", own: Key | None = None
) -> list[Subject]:
    """The brain, labels, roles, scenarios and active runs, narrowed by what is given.

    A label's name without a value stands for its values. With `own`, they are only the brain and
    those of that key's binding.
    """
    runs = _runs(tx, scope, name, run, own).values_list("scenario", "id")
    return [*_shared_subjects(tx, scope, name, run, own), *(("scenario", *pair) for pair in runs)]


def _shared_subjects(
    tx: Transaction, scope: str, name: str, run: str, own: Key | None
) -> list[Subject]:
    found: list[Subject] = []
    if not run:
        found += [("brain", "", "")] if scope in ("", "brain") and not name else []
        for kind in ("label", "role", "scenario"):
            if scope == kind == "label" and name and "=" not in name:
                known = keys.own_names(own, kind) if own else names(tx, kind)
                values = [each for each in sorted(known) if default_name(kind, each) == name]
                found += [(kind, each, "") for each in values]
            elif scope == kind and name:
                found.append((kind, name, ""))
            elif scope in ("", kind):
                known = keys.own_names(own, kind) if own else names(tx, kind)
                found += [(kind, each, "") for each in sorted(known) if name in ("", each)]
    if own:
        found = [each for each in found if keys.is_own_scope(own, each[0], each[1])]
    return found


def _runs(tx: Transaction, scope: str, name: str, run: str, own: Key | None) -> QuerySet[Run]:
    if scope not in ("", "scenario"):
        return Run.objects.none()
    runs = keys.held_runs(own) if own else Run.objects.all()
    runs = runs.filter(id=run) if run else runs.filter(Run.active(tx.now))
    return (runs.filter(scenario=name) if name else runs).order_by("scenario", "id")


def balances(tx: Transaction, subjects: Iterable[Subject]) -> list[Balance]:
    """The budgets of many subjects, in a fixed number of queries."""
    subjects = list(subjects)
    runs = tx.runs.get_all(run for _, _, run in subjects)
    for run in runs:
        tx.counters.want(Counter.key_of("usd", Total.key_of(FOREVER, "run", run.id)))
    for subject in subjects:
        tx.counters.want(*(counter_key(tx.periods, b) for b, _ in limits_of(tx, *subject)))
    found = [s for subject in subjects for s in sorted(balances_in(tx, *subject), key=_order)]
    ended = {run.id for run in runs if run.has_ended}
    if stale := [balance for balance in found if balance.budget.run in ended]:
        tx.totals.want(*(balance.total_key for balance in stale))
        for balance in stale:
            recount(tx, balance)
    tx.incidents.want(*(incidents.latest_id(tx, balance) for balance in found))
    return found


def with_watched(tx: Transaction, found: list[Balance]) -> Iterator[Balance]:
    """Each balance, and after an enforced one, the watched limit that stands beside it."""
    for balance in found:
        yield balance
        if watched := watched_beside(tx, balance):
            yield watched


def watched_beside(tx: Transaction, balance: Balance) -> Balance | None:
    if balance.limit.is_watched:
        return None
    budget = balance.budget
    watched = watched_in(tx, budget.scope, budget.name, budget.run)
    return next((each for each in watched if each.budget == budget), None)


def recount(tx: Transaction, balance: Balance) -> None:
    """A limit that was set after a run ended has no counter for it, so take the run's total."""
    spent = tx.total(balance.total_key).spent.get(balance.budget.unit, 0)
    balance.spent = max(spent - counter_of(tx, balance).left_out.get(balance.limit.since, 0), 0)


def page(
    tx: Transaction,
    scope: str = "",
    name: str = "",
    run: str = "",
    after: str = "",
    own: Key | None = None,
) -> tuple[list[dict[str, Any]], str | None]:
    """One page of entries, and the cursor of the next."""
    start = _read_cursor(after)
    rest: list[Subject] = []
    runs = _runs(tx, scope, name, run, own)
    if start.startswith("1\n"):
        scenario, _, run_id = start.removeprefix("1\nscenario\n").partition("\n")
        runs = runs.filter(Q(scenario__gt=scenario) | Q(scenario=scenario, id__gt=run_id))
    else:
        shared = _shared_subjects(tx, scope, name, run, own)
        rest = [s for s in shared if _position(s) > start and tx.config.limits_of(s[0], s[1])]
    rest += [
        ("scenario", *pair) for pair in runs.values_list("scenario", "id")[: PAGE_SUBJECTS + 1]
    ]
    listed = with_watched(tx, balances(tx, rest[:PAGE_SUBJECTS]))
    entries = [entry(tx, balance) for balance in listed]
    has_more = len(rest) > PAGE_SUBJECTS
    return entries, _position(rest[PAGE_SUBJECTS - 1]).encode().hex() if has_more else None


def entry(tx: Transaction, balance: Balance) -> dict[str, Any]:
    budget = balance.budget
    incident = None if balance.limit.is_watched else incidents.current(tx, balance)
    return {
        "scope": budget.scope,
        "id": budget.name or None,
        "window": budget.window,
        "unit": budget.unit,
        "run": budget.run or None,
        "spent": to_text(balance.spent, budget.unit),
        "reserved": to_text(balance.reserved, budget.unit),
        "configured_limit": to_text(balance.configured, budget.unit),
        "limit": to_text(balance.effective, budget.unit),
        "raises": to_text(balance.raised, budget.unit),
        "resets_at": balance.resets_at,
        "tier": balance.tier,
        "ceiling": balance.limit.ceiling,
        "frozen": (budget.scope, budget.name) in tx.rules.frozen,
        "card": incident
        and {"id": incident.id, "status": incident.status, "refusals": incident.refusals},
    }


def _order(balance: Balance) -> tuple[int, bool, str]:
    budget = balance.budget
    return WINDOWS.index(budget.window), budget.unit != "usd", budget.unit


def _position(subject: Subject) -> str:
    return "\n".join(("1" if subject[2] else "0", *subject))


def _read_cursor(cursor: str) -> str:
    try:
        # PostgreSQL would refuse a NUL, which no cursor of ours holds.
        return bytes.fromhex(cursor).decode().replace("\0", "")
    except ValueError:
        raise Invalid('must be the "next" of an earlier page', field="after") from None
