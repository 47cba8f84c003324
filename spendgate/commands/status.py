from argparse import ArgumentParser, Namespace

from budgets.approvals import incidents
from budgets.models import Total
from budgets.reports import status
from budgets.rules.amounts import show
from budgets.rules.limits import subject
from budgets.rules.time_text import moment
from budgets.rules.verdict import Standing
from budgets.store.connections import snapshot
from budgets.store.transaction import Book, read
from spendgate.commands.terminal import counted, print_json, print_table

HEADINGS = ["BUDGET", "SPENT", "RESERVED", "LIMIT", "USED", "REFILLS", "NOTES"]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the entries of GET /status")


def run(options: Namespace) -> None:
    with snapshot():
        book = read()
        standings = status.standings(book, status.subjects(book))
        if options.json:
            print_json({"budgets": [status.entry(book, standing) for standing in standings]})
            return
        print(f"Spent {_spent(book, 'day')} today, and {_spent(book, 'month')} this month.")
        if frozen := sorted(book.rules.frozen):
            print(f"Frozen: {', '.join(subject(*each) for each in frozen)}.")
        if standings:
            print()
            print_table(HEADINGS, [_row(book, standing) for standing in standings])
        elif book.config.limits:
            print("No limit applies to any role, scenario or run seen so far.")
        else:
            print("No limits are set, so every turn is admitted.")


def _spent(book: Book, window: str) -> str:
    return show(book.total(Total.key_of(book.periods.key(window), "brain", "")).spent.get("usd", 0))


def _row(book: Book, standing: Standing) -> list[str]:
    unit, limit, end = standing.budget.unit, standing.effective, standing.resets_at
    notes = ["default"] * (standing.tier == "default")
    if standing.raised:
        notes.append(f"raised by {show(standing.raised, unit)}")
    if stop := incidents.current(book, standing):
        notes.append(f"card {stop.status}, {counted(stop.refusals, 'refusal')}")
    return [
        str(standing.budget),
        *(show(amount, unit) for amount in (standing.spent, standing.reserved, limit)),
        f"{standing.spent * 100 // limit}%" if limit else "-",
        moment(end, book.calendar.zone) if end else "never",
        "; ".join(notes),
    ]
