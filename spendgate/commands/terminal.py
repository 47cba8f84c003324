"""What the commands share."""

import getpass
from collections.abc import Sequence

from budgets.actors import Actor


def operator() -> Actor:
    """Whoever can run a command against the data is trusted as an owner."""
    return Actor(getpass.getuser(), "terminal")


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    for row in (headings, *rows):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
