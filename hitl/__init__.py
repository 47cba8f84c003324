"""The human in the loop: owners, their cards, and the channels that reach them."""

# Importing budgets makes the released import paths of both packages work.
import budgets  # noqa: F401
