from argparse import ArgumentParser, Namespace

from budgets.limit_files import native
from budgets.store.transaction import read
from spendgate.commands.terminal import print_data


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "It holds the time zone and the rates too. Applying it changes nothing."


def run(options: Namespace) -> None:
    print_data(native.write(read().config).encode())
