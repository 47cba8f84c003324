from dataclasses import dataclass, field

from budgets.rules.amounts import Amounts


@dataclass(frozen=True, slots=True)
class Cost:
    """What a piece of work cost, in stored amounts."""

    # The list price, in billionths of a dollar. It is also the metered price, unless a
    # subscription paid for the work.
    price: int = 0
    subscription: bool = False
    # Every other unit, in thousandths.
    units: Amounts = field(default_factory=dict)
    provider: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    estimate: bool = False
    # Why it is an estimate.
    note: str = ""
    # If given, `price` is the running total of this session, and only its growth is booked.
    session: str = ""

    @property
    def amounts(self) -> Amounts:
        return {"usd": 0 if self.subscription else self.price, "usd_list": self.price, **self.units}
