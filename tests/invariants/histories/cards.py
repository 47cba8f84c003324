"""The model's cards.

A refusal must raise one. A paused run may also raise one, or take one over, whenever the product
checks it again. The rules leave open when that is, so there the model accepts any outcome that
some waiting work explains.
"""

from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Card:
    limit: Decimal
    # The refused turns, one of which it is about.
    turns: list
    # The product's id for it, once that has been seen.
    id: str = ""
    # Since the last check, one of those turns has fitted for a moment.
    may_have_closed: bool = False


@dataclass
class Mute:
    up_to: Decimal
    # Spend was below the limit, so reaching it asks once more.
    is_early: bool


class Cards:
    """Cards and mutes are kept by budget, and dropped when its window turns."""

    def __init__(self, money):
        self.money, self.open, self.mutes, self.periods = money, {}, {}, {}

    def refuse(self, budget, turn):
        if self._may_open(budget):
            self.mutes.pop(budget, None)
            self.open.setdefault(budget, Card(self.money.limit(budget), [])).turns = [turn]
            self.periods[budget] = self.money.period(budget)

    def cancel(self, budget):
        del self.open[budget]
        limit = self.money.limit(budget)
        self.mutes[budget] = Mute(limit, self.money.spent(budget) < limit)

    def catch_up(self):
        for budget, period in self.periods.items():
            if period != self.money.period(budget):
                self.open.pop(budget, None)
                self.mutes.pop(budget, None)
        for budget, mute in list(self.mutes.items()):
            limit = self.money.limit(budget)
            if limit is None or limit > mute.up_to:
                del self.mutes[budget]
            else:
                mute.up_to = limit
        for budget, card in self.open.items():
            card.may_have_closed |= self._refused_among(budget, card.turns) != card.turns

    def check(self, given, paused_turns):
        """`given` is the id of each card that the product has open, by its budget."""
        known, self.open = self.open, {}
        for budget, card in known.items():
            is_there = budget in given and card.id in ("", given[budget])
            assert is_there or card.may_have_closed, (
                f"{budget} still refuses, but has lost its card"
            )
        for budget, id in given.items():
            card = known.get(budget) or Card(None, [])
            turns = self._refused_among(budget, card.turns + paused_turns)
            assert turns, f"{budget} has a card, but refuses nothing that waits"
            assert self._may_open(budget), f"{budget} has a card, but is muted"
            self.refuse(budget, turns[0])
            self.open[budget] = Card(
                card.limit if card.id == id else self.money.limit(budget), turns, id
            )

    def _refused_among(self, budget, turns):
        return [turn for turn in dict.fromkeys(turns) if budget in self.money.refusing(turn)]

    def _may_open(self, budget):
        mute = self.mutes.get(budget)
        return not mute or (mute.is_early and self.money.spent(budget) >= self.money.limit(budget))
