from argparse import ArgumentParser, Namespace

from budgets.rules.errors import at_field
from budgets.rules.names import clean_id
from budgets.runs import owner_actions
from budgets.store.transaction import locked
from spendgate.commands.terminal import operator


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN")
    revision_help = "the run's revision, as `spendgate runs` shows it"
    parser.add_argument("--revision", required=True, type=int, metavar="N", help=revision_help)


def run(options: Namespace) -> None:
    with at_field("run"):
        run_id = clean_id(options.run)
    with locked() as tx:
        owner_actions.release(tx, operator(), run_id, options.revision)
    print(f"Run {run_id} may take one more turn.")
