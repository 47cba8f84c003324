"""The money: limits, turns, the ledger and runs."""

from budgets import released_names

released_names.install()
