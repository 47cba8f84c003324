from argparse import ArgumentParser, Namespace

from budgets.errors import at_field
from budgets.names import clean_id
from budgets.runs import owners
from budgets.store.book import locked
from spendgate.commands.terminal import operator


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    revision_help = "the run's revision, as `spendgate runs` shows it"
    parser.add_argument("--revision", required=True, type=int, metavar="N", help=revision_help)


def run(options: Namespace) -> None:
    with at_field("run"):
        run_id = clean_id(options.run)
    with locked() as book:
        owners.release(book, operator(), run_id, options.revision)
    print(f"Run {run_id} may take one more turn.")
