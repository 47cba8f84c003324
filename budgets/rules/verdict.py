"""Where a budget stands, and what it answers a turn. This is the whole admission rule."""

from datetime import datetime
from enum import Enum

from msgspec import Struct
from msgspec.structs import replace

from budgets.rules.amounts import largest, show, show_apart
from budgets.rules.errors import Invalid
from budgets.rules.limits import Budget, Limit


class Verdict(Enum):
    FITS = "fits"
    BUSY = "budget_busy"
    REFUSED = "budget_refused"


class Balance(Struct):
    """One budget in its current period: its limit, and what is spent and reserved of it."""

    budget: Budget
    limit: Limit
    tier: str
    configured: int
    raised: int
    spent: int
    reserved: int
    period: str
    resets_at: datetime | None
    total_key: str

    # What the turn in question asks for, and how much of `reserved` its ancestors hold.
    asked: int = 0
    held: int = 0
    # The room that callers ahead of it in the queue are waiting for.
    queued: int = 0
    # The turn cannot spend anything in this budget's unit.
    is_free: bool = False

    # The credit that is unspent, and what this period has drawn so far.
    credit: int = 0
    drawn: int = 0
    # The name of the plan that sets the limit, if one does.
    plan: str = ""
    # One of this period's raises was granted on a cheaper model.
    has_cheaper_raise: bool = False
    # Its reader may not see its figures, so nothing that they are told may rest on an amount.
    is_hidden: bool = False

    @property
    def effective(self) -> int:
        """What `spent` may come to. Credit is whole even if the period is over its limit."""
        paid_for = self.configured + self.raised + self.drawn
        return max(paid_for, self.spent) + self.credit if self.credit else paid_for

    @property
    def granted(self) -> int:
        """The limit, its raises and its credit. Unlike `effective`, no spend ever moves it."""
        return self.configured + self.raised + self.drawn + self.credit

    @property
    def asks(self) -> bool:
        """Whether people are warned of it, and get a card when it refuses work."""
        return self.limit.ask and not self.budget.is_rate_limit

    @property
    def fits_afresh(self) -> bool:
        """Whether the turn would fit once the budget has refilled."""
        refilled = replace(self, spent=0, reserved=0, raised=0, held=0, drawn=0)
        return self.is_hidden or refilled.verdict is not Verdict.REFUSED

    @property
    def left(self) -> int:
        return max(self.effective - self.spent - self.held, 0)

    @property
    def remaining(self) -> int:
        """What is neither spent nor reserved."""
        return max(self.effective - self.spent - self.reserved, 0)

    @property
    def room(self) -> int:
        """What is neither spent, nor reserved, nor waited for by an earlier caller."""
        return max(self.effective - self.spent - self.reserved - self.queued, 0)

    @property
    def verdict(self) -> Verdict:
        limit = self.effective
        if self.limit.is_watched:
            return Verdict.FITS
        if self.is_free:
            return Verdict.FITS if limit else Verdict.REFUSED
        if self.budget.unit == "attempts" and not self.asked:
            return Verdict.REFUSED if self.spent > limit or limit == 0 else Verdict.FITS
        # A soft ceiling only needs some room, however little.
        needed = max(self.asked, 1) if self.limit.ceiling == "hard" else 1
        # Ancestors settle after their sub-agents, so waiting for them would never end.
        if self.spent + self.held + needed > limit:
            return Verdict.REFUSED
        return Verdict.BUSY if needed > self.room else Verdict.FITS

    @property
    def wants_cheaper(self) -> bool:
        """Whether a call that counts in it should go to a cheaper model, if there is one."""
        share = self.limit.cheaper_at
        if not (share or self.has_cheaper_raise) or self.is_free or self.limit.is_watched:
            return False
        if share is None or self.has_cheaper_raise:
            return True
        # A raise must not bring back a model that it is too small for.
        limit = self.effective - (self.raised if self.verdict is Verdict.REFUSED else 0)
        return self.spent >= limit * share

    def raise_to(self, limit: int) -> int:
        """The raise that makes the effective limit `limit`."""
        unit = self.budget.unit
        if limit <= self.effective:
            now = show(self.effective, unit, exact=True)
            raise Invalid(f"The amount must be higher than the limit, which is {now} now.")
        if limit > largest(unit):
            raise Invalid(f"A limit can be at most {show(largest(unit), unit)}.")
        return limit - self.granted

    def change_to(self, limit: int) -> str:
        """Such as "from $4.00 to $6.00"."""
        was, now = (show(each, self.budget.unit, exact=True) for each in (self.effective, limit))
        return f"from {was} to {now}"

    def with_figures(self, name: str) -> str:
        """A name for the budget, followed by its figures unless they are hidden."""
        return name if self.is_hidden else f"{name}: {self.figures}"

    @property
    def spent_of_limit(self) -> str:
        return " spent of ".join(show_apart(self.spent, self.effective, self.budget.unit))

    @property
    def figures(self) -> str:
        unit, text = self.budget.unit, self.spent_of_limit
        if self.verdict is Verdict.BUSY:
            return f"{text}, with {show(self.reserved, unit)} reserved"
        if self.held:
            text += f", with {show(self.held, unit)} reserved by parent turns"
        if self.verdict is Verdict.REFUSED and self.left:
            left, asked = show_apart(self.left, self.asked, unit)
            text += f", so {left} is left and the turn needs {asked}"
        return text
