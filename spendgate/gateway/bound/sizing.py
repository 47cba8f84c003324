"""Works out a call's reservation under the lock, from the rates and the room of that moment."""

from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import Usage
from budgets.rules.amounts import DOLLAR_UNITS, Amounts
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from budgets.rules.verdict import Balance
from budgets.store.transaction import Transaction
from budgets.turns.types import Reservation, at_list_price_too
from spendgate.gateway.bound.fitting import Fitting, Leeway
from spendgate.gateway.bound.input_size import UNKNOWN
from spendgate.gateway.bound.worst_case import Bounds, WorstCase
from spendgate.gateway.call_state import Call
from spendgate.gateway.settle import charges

_SIZED_UNITS = (*DOLLAR_UNITS, "tokens")

ACCOUNT_IN_DOUBT = "The request names no tier or region, so the account may choose a dearer one."


@dataclass(slots=True)
class Sizing:
    call: Call
    wanted_cap: int
    # The latest result, which is the one that an admitted turn has reserved.
    bounds: Bounds = field(default_factory=lambda: Bounds(0, 0))
    # Whether money that an owner can be asked for has decided its cap. An answer that an allowance
    # cuts short goes to the caller as it is, with the provider's own mark.
    has_lowered_cap: bool = False
    has_run: bool = False

    def __call__(self, tx: Transaction, balances: list[Balance]) -> Reservation:
        call, size = self.call, self.call.input
        call.upstream.check_unchanged(tx)
        self.has_run = True
        prices = call.upstream.price_list(tx.config.rates, tx.now)
        hard = [each for each in balances if _is_hard(tx, each)]
        fitting, sets_tier = self._fitting_for_account(prices, balances, hard)

        input_tokens, is_loose = size.likely if fitting.balances else size.most, False
        if any(each in fitting.balances for each in hard):
            self._check_bounded(fitting.leeway)
            # With nothing left, the call is refused whatever its size.
            if not any(_is_spent(balance, fitting) for balance in balances):
                input_tokens = size.most
                is_loose = size.can_grow if size.tightened else fitting.is_near_the_limit()
        bounds = fitting.bounds(input_tokens)
        self.bounds = replace(bounds, sets_tier=True) if sets_tier else bounds
        is_lowered = bounds.sets_cap and bounds.cap < fitting.longest_cap
        self.has_lowered_cap = is_lowered and not fitting.is_short_of_allowance(bounds)
        if_lost = charges.if_lost(call, prices, bounds)
        return replace(fitting.reserve(bounds), is_loose=is_loose, if_lost=if_lost)

    def _fitting_for_account(
        self, prices: PriceList, balances: list[Balance], hard: list[Balance]
    ) -> tuple[Fitting, bool]:
        """Under a hard limit in dollars, the account is taken to choose the dearest that it can.

        Also returns whether the standard tier is to be asked for, to take that choice from it.
        """
        worst = self.call.worst
        if worst.is_account_in_doubt:
            paid_in = {*DOLLAR_UNITS}.difference(self.call.upstream.free_of)
            if any(each.budget.unit in paid_in for each in hard):
                dearest = self._fitting(prices, worst.at_dearest(sets_tier=False), balances)
                may_set_tier = worst.open_tier and self.call.leeway is not Leeway.NONE
                if not (may_set_tier and dearest.holds_too_much()):
                    return dearest, False
                return self._fitting(prices, worst.at_dearest(sets_tier=True), balances), True
        return self._fitting(prices, worst, balances), False

    def _fitting(self, prices: PriceList, worst: WorstCase, balances: list[Balance]) -> Fitting:
        call, window = self.call, worst.window(prices, worst.model)
        reserve = partial(self._reservation, prices, worst, {})
        as_sent = reserve(Bounds(call.input.most, worst.most_output(window)))
        units = at_list_price_too(as_sent.amounts).keys() & _SIZED_UNITS
        sized = [balance for balance in balances if balance.budget.unit in units]
        leeway = call.leeway if call.asked.write_bounds else Leeway.NONE
        return Fitting(worst, call.input, leeway, window, reserve, sized, self.wanted_cap)

    def _check_bounded(self, leeway: Leeway) -> None:
        worst, advice = self.call.worst, "Set it, or leave out X-Spendgate-Fit: false"
        if found := worst.unbounded_as_sent(advice) if leeway is Leeway.NONE else worst.unbounded:
            raise unbounded(*found)

    def _reservation(
        self, prices: PriceList, worst: WorstCase, known: dict[Bounds, Reservation], bounds: Bounds
    ) -> Reservation:
        if not worst.tools:
            bounds = Bounds(bounds.input, bounds.cap)
        if bounds not in known:
            known[bounds] = self._priced(prices, worst, bounds)
        return known[bounds]

    def _priced(self, prices: PriceList, worst: WorstCase, bounds: Bounds) -> Reservation:
        upstream = self.call.upstream

        def cost_of(parts: list[Usage]) -> Cost:
            return upstream.billed(prices.cost(parts, at_worst=True))

        choices = [worst.parts(prices, bounds, each) for each in (worst.model, *worst.alternatives)]
        cost = max(map(cost_of, choices), key=lambda each: each.price)
        by_model: dict[str, Amounts] = {}
        for parts in choices if len(worst.models) > 1 else ():
            for model in {part.model for part in parts}:
                by_model[model] = cost_of([part for part in parts if part.model == model]).amounts
        notes = [f"That rests on a guessed price. {cost.note}"] if cost.guessed_model else []
        if bounds.input == UNKNOWN:
            notes.append("Its files or stored input were not counted, so they take a whole window.")
        if worst.tools:
            notes.append("The provider's tools can make the model read and write many times over.")
        if (worst.tier, worst.regional) != (self.call.worst.tier, self.call.worst.regional):
            notes.append(ACCOUNT_IN_DOUBT)
        free_of = upstream.free_of if cost.price else DOLLAR_UNITS
        return Reservation(cost.amounts, free_of, " ".join(notes), by_model=by_model)


def unbounded(field: str, advice: str) -> Invalid:
    return Invalid(
        "lets the provider spend without a bound, so a hard limit cannot take the call. "
        f"{advice}, or ask an owner for a soft ceiling.",
        field=field,
    )


def has_hard_limit(tx: Transaction, balances: list[Balance], amounts: Amounts) -> bool:
    """Whether one holds the dollars or the tokens of work that reserves these amounts."""
    units = at_list_price_too(amounts).keys() & _SIZED_UNITS
    return any(_is_hard(tx, balance) for balance in balances if balance.budget.unit in units)


def _is_hard(tx: Transaction, balance: Balance) -> bool:
    """A watched limit is shown as a hard one, to learn what that would have done."""
    is_as_shown = balance.tier == "cap" or not tx.config.has_watched_limits
    limit = balance.limit if is_as_shown else tx.config.enforced(balance.budget.slot)
    return bool(limit and limit.ceiling == balance.limit.ceiling == "hard")


def _is_spent(balance: Balance, fitting: Fitting) -> bool:
    return not balance.left and (balance.budget.unit == "turns" or balance in fitting.balances)
