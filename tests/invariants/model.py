"""The rules once more, as plainly as they can be put: lists, sums, and no code of the product's.

Amounts are whole dollars. A budget is (scope, name, window).
"""

from dataclasses import dataclass, field
from datetime import datetime

FORMATS = {"day": "%F", "week": "%G-%V", "month": "%Y-%m", "total": ""}


@dataclass
class Turn:
    id: str
    names: dict
    at: datetime
    reserved: int
    ends: datetime
    charges: bool
    state: str = "open"
    cost: int = 0


@dataclass
class Card:
    limit: int
    asked: int


@dataclass
class Model:
    now: datetime
    limits: dict = field(default_factory=dict)
    turns: list = field(default_factory=list)
    # These three are by budget and window.
    raises: dict = field(default_factory=dict)
    cards: dict = field(default_factory=dict)
    mutes: dict = field(default_factory=dict)

    def window(self, budget, at=None):
        return *budget, (at or self.now).strftime(FORMATS[budget[2]])

    def configured(self, budget):
        scope, _, window = budget
        return self.limits.get(budget, self.limits.get((scope, "", window), (None, "hard")))

    def limit(self, budget):
        amount, _ = self.configured(budget)
        return None if amount is None else amount + self.raises.get(self.window(budget), 0)

    def figures(self, budget):
        scope, name, _ = budget
        turns = [turn for turn in self.turns if turn.names[scope] == name]
        turns = [turn for turn in turns if self.window(budget, turn.at) == self.window(budget)]
        return sum(t.cost for t in turns), sum(t.reserved for t in turns if t.state == "open")

    def verdict(self, budget, asked):
        limit, (spent, reserved) = self.limit(budget), self.figures(budget)
        if limit is None:
            return "admitted"
        asked = asked if self.configured(budget)[1] == "hard" else 0
        if spent >= limit or spent + asked > limit:
            return "budget_refused"
        if spent + reserved >= limit or spent + reserved + asked > limit:
            return "budget_busy"
        return "admitted"

    def ask(self, turn):
        budgets = [(*name, window) for name in turn.names.items() for window in FORMATS]
        verdicts = {budget: self.verdict(budget, turn.reserved) for budget in budgets}
        for budget in budgets:
            if verdicts[budget] == "budget_refused":
                self._refuse(budget, turn.reserved)
        for worst in ("budget_refused", "budget_busy"):
            if worst in verdicts.values():
                return worst
        self.turns.append(turn)
        return "admitted"

    def _refuse(self, budget, asked):
        window, limit = self.window(budget), self.limit(budget)
        if window in self.mutes:
            _, was_below = self.mutes[window]
            if not (was_below and self.figures(budget)[0] >= limit):
                return
            del self.mutes[window]
        self.cards.setdefault(window, Card(limit, asked)).asked = asked

    def answer(self, budget, added):
        window, limit = self.window(budget), self.limit(budget)
        del self.cards[window]
        if added:
            self.add(budget, added)
        else:
            self.mutes[window] = limit, self.figures(budget)[0] < limit

    def add(self, budget, amount):
        self.raises[self.window(budget)] = self.raises.get(self.window(budget), 0) + amount

    def catch_up(self):
        for turn in self.turns:
            if turn.state == "open" and turn.ends <= self.now:
                turn.state, turn.cost = "expired", turn.reserved * turn.charges
        for window, card in list(self.cards.items()):
            budget = window[:3]
            if (
                window != self.window(budget)
                or self.verdict(budget, card.asked) != "budget_refused"
            ):
                del self.cards[window]
        for window, (muted_at, was_below) in list(self.mutes.items()):
            limit = self.limit(window[:3])
            del self.mutes[window]
            if limit is not None and limit <= muted_at:
                self.mutes[window] = limit, was_below
