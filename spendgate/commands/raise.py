from argparse import ArgumentParser, Namespace

from budgets import raises
from budgets.amounts import read_typed, show
from budgets.errors import at_field
from budgets.limits import clean_budget
from budgets.needs import limited
from budgets.store.book import locked
from budgets.times import moment
from budgets.windows import WINDOWS
from spendgate.commands.terminal import add_scope, operator


def add_arguments(parser: ArgumentParser) -> None:
    add_scope(parser)
    parser.add_argument("--window", required=True, metavar="W", help=", ".join(WINDOWS))
    to_help = "the new effective limit, or +AMOUNT for that much more"
    parser.add_argument("--to", required=True, metavar="AMOUNT", help=to_help)
    parser.add_argument("--unit", default="usd", metavar="U", help="default: usd")
    parser.add_argument("--run", help="which run, for a run window")


def run(options: Namespace) -> None:
    budget = clean_budget(options.scope, options.id, options.window, options.unit, options.run)
    with at_field("--to"):
        typed = read_typed(options.to, budget.unit)
    with locked() as book:
        was = limited(book, budget).effective
        granted = raises.raise_to(book, operator(), budget, typed.applied_to(was))
    before, after = (show(amount, budget.unit, exact=True) for amount in (was, granted.limit))
    until = f", until {moment(end, book.calendar.zone)}" if (end := granted.period_end) else ""
    print(f"Raised {granted.budget} from {before} to {after}{until}.")
