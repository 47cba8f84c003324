from argparse import ArgumentParser, Namespace

from budgets.controls import freezes
from budgets.rules.limits import clean_scope, subject
from budgets.store.transaction import locked
from spendgate.commands.terminal import add_scope, operator


def add_arguments(parser: ArgumentParser) -> None:
    add_scope(parser)


def run(options: Namespace) -> None:
    scope, name = clean_scope(options.scope, options.id)
    with locked() as tx:
        was_frozen = freezes.unfreeze(tx, operator(), scope, name)
    print(f"The {subject(scope, name)} {'is no longer' if was_frozen else 'was not'} frozen.")
    if frozen := sorted(tx.rules.frozen):
        print(f"Still frozen: {', '.join(subject(*each) for each in frozen)}.")
