from typing import Any

from msgspec import Struct

from budgets.rules.amounts import Amounts


class Cost(Struct, frozen=True):
    """What a piece of work cost, in stored amounts."""

    # The list price, in billionths of a dollar. It is also the metered price, unless a
    # subscription paid for the work.
    price: int = 0
    subscription: bool = False
    # Every other unit, in thousandths.
    units: Amounts = {}
    provider: str = ""
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    estimate: bool = False
    # Why it is an estimate.
    note: str = ""
    # If given, `price` is the running total of this session, and only its growth is booked.
    session: str = ""
    # The parts of `input_tokens` that were read from the provider's cache, and written to it.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    # The model whose price had to be guessed, if there was one.
    guessed_model: str = ""
    # The listed model whose price stood in for it. Empty means the flat fallback rate.
    priced_as: str = ""
    # All that is needed to price the work again, if its price was doubted or an owner's rate.
    usage: dict[str, Any] = {}
    # The output cap that the gateway gave the call to fit it to the money, if it did.
    fitted_cap: int | None = None
    # The `tokens` in `units` are the running total of `session` too.
    session_tokens: bool = False
    # The provider's id of the answer. It need not be unique, so nothing is merged by it.
    answer_id: str = ""
    # The model that was asked for, if the gateway sent the call to a cheaper one.
    instead_of: str = ""
    # The call brought its own credential, so it may be on another account's bill.
    is_callers_own: bool = False

    @property
    def amounts(self) -> Amounts:
        return {"usd": 0 if self.subscription else self.price, "usd_list": self.price, **self.units}
