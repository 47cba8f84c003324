from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from budgets.maintenance import audit
from budgets.models import Provider, Run
from budgets.providers import encryption
from budgets.rules.time_text import about
from budgets.store.transaction import Transaction, read
from hitl.outbox import health

MAX_LINES = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It changes nothing, and exits 1 only if a total is wrong."


def run(options: Namespace) -> int:
    wrong, tx = audit.wrong_totals(), read()
    _report("Totals", "every total matches the ledger", wrong)
    _report("Paused runs", "none", _paused(tx))
    units = [
        f'"{unit}" has a limit, but no caller has reported it, so that limit stops nothing.'
        for unit in audit.unreported_units(tx)
    ]
    _report("Units", "every limited unit is reported", units)
    unreadable = filter(None, map(encryption.why_unreadable, Provider.objects.order_by("name")))
    _report("Providers", "every stored key can be read", list(unreadable))
    _report("Worker and deliveries", "healthy", health.problems())
    return 1 if wrong else 0


def _paused(tx: Transaction) -> list[str]:
    paused = Run.objects.filter(state=Run.State.PAUSED).order_by("changed_at", "id")
    return [f"{r.id}, for {about(tx.now - r.changed_at)}: {r.message}" for r in paused.iterator()]


def _report(heading: str, all_well: str, findings: Sequence[object]) -> None:
    print(f"{heading}: {len(findings):,} to look at" if findings else f"{heading}: {all_well}")
    for finding in findings[:MAX_LINES]:
        print(f"  {finding}")
    if more := findings[MAX_LINES:]:
        print(f"  and {len(more):,} more")
