"""Fits a call to the money that is left, by limiting how much it may write and search.

Most calls set no cap, or ask for the longest answer that their model can give, and nearly always
get a short one. Reserving for the longest would refuse them while most of a budget is unspent.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from msgspec.structs import replace

from budgets.rules.verdict import Balance
from budgets.turns.sizing import asked_of
from budgets.turns.types import Reservation
from spendgate.gateway.bound.input_size import InputSize
from spendgate.gateway.bound.worst_case import LARGEST_WINDOW, Bounds, WorstCase

LEAST_CAP = 8192
# Where the cap holds for each of many passes, or most of it can be an image's dearer tokens.
LEAST_DEAR_CAP = 4096
# Where the last of the money has to cover a dearer region too, so that work ends no sooner for it.
LEAST_REGIONAL_CAP = 2048
# Where nobody is asked for more, a short answer is better than none. OpenAI takes no lower cap.
LEAST_ALLOWANCE_CAP = 16
# An answer may take a quarter of the room that its input leaves, so that others can run beside it.
OUTPUT_SHARE = 1 / 4
# A call gives up uses of its tools until it needs no more than this share of the room.
TOOLS_SHARE = 1 / 2
# The input is counted once the doubt about it would hold this share of the room,
DOUBT_SHARE = 1 / 10
# but never to save fewer tokens than this.
LEAST_DOUBT = 1000
# The standard tier is asked for once the account's dearest would hold this share of the room.
TIER_SHARE = 1 / 5


class Leeway(Enum):
    """How far the gateway may change a request."""

    NONE = "It is sent as it is."
    ADD = "Under a hard ceiling, it gets the bounds that it lacks."
    LOWER = "Under any limit, its own bounds may be lowered too."


@dataclass(slots=True)
class Fitting:
    """One call, against the budgets that its size counts in."""

    worst: WorstCase
    input: InputSize
    leeway: Leeway
    window: int | None
    reserve: Callable[[Bounds], Reservation]
    balances: list[Balance]
    # The cap is at least this, after an answer that was cut.
    wanted_cap: int = 0

    @property
    def is_hard(self) -> bool:
        return any(balance.limit.ceiling == "hard" for balance in self.balances)

    @property
    def may_change(self) -> bool:
        if self.leeway is Leeway.ADD:
            return self.is_hard
        return self.leeway is Leeway.LOWER and bool(self.balances)

    @property
    def longest_cap(self) -> int:
        longest = self.worst.most_output(self.window)
        if self.window and self.worst.cap is None and self.may_change:
            # Some providers refuse a cap that does not fit in the window beside the input.
            return min(longest, max(self.window - self._likely_input_if_known, LEAST_CAP))
        return longest

    def bounds(self, input_tokens: int) -> Bounds:
        if self.may_change:
            return self._fitted(input_tokens)
        if self.is_hard or not self.balances:
            return Bounds(input_tokens, self.longest_cap)
        # A soft ceiling promises nothing, and a large reservation would only make others queue.
        cap = self.longest_cap if self.worst.cap is not None else min(self.longest_cap, LEAST_CAP)
        return Bounds(input_tokens, cap, uses=1)

    def is_near_the_limit(self) -> bool:
        """Whether a count of the input could let the call start, or leave others more room."""
        size = self.input
        if size.most - size.known < LEAST_DOUBT:
            return False
        if self._is_small(size.most, DOUBT_SHARE):
            return False
        least = self._least(size.most) if self.may_change else self.bounds(size.most)
        loose, tight = self.reserve(least), self.reserve(replace(least, input=size.known))
        for balance in self.balances:
            asked = asked_of(balance, loose)
            doubt = asked - asked_of(balance, tight)
            if doubt and (asked > balance.room or doubt > balance.room * DOUBT_SHARE):
                return True
        return False

    def holds_too_much(self) -> bool:
        """For a call at its account's dearest tier: whether to ask for the standard one."""
        return not self._fits(self.bounds(self.input.most), TIER_SHARE)

    @property
    def _likely_input_if_known(self) -> int:
        return self.input.likely if self.input.likely < (self.window or 0) else 0

    def _fitted(self, input_tokens: int) -> Bounds:
        worst = self.worst
        if worst.has_small_window and worst.cap is None:
            # Any cap may be refused, and a whole window bounds the answer as well.
            uncapped = Bounds(input_tokens, self.window or LARGEST_WINDOW)
            if not worst.tools and self._fits(uncapped, OUTPUT_SHARE):
                return uncapped
        bounds = Bounds(input_tokens, self.longest_cap)
        if not self._is_small(input_tokens, OUTPUT_SHARE):
            least = self._with_affordable_uses(self._least(input_tokens))
            bounds = self._with_affordable_cap(least)
        # Under a hard ceiling the provider is never left free to write more than was reserved.
        lacks_cap = worst.cap is None and self.is_hard and bounds.cap != self.window
        return replace(bounds, sets_cap=bounds.cap < self.longest_cap or lacks_cap)

    def _least(self, input_tokens: int) -> Bounds:
        worst, lowers = self.worst, self.leeway is Leeway.LOWER
        bounds = Bounds(input_tokens, self.longest_cap, uses=1, lowers_uses=lowers)
        if worst.cap is not None and not lowers:
            return bounds
        is_dear = worst.capped_passes > 1 or worst.output_kind == "output_image"
        needed = max(worst.least_cap, self.wanted_cap)
        least = max(LEAST_DEAR_CAP if is_dear else LEAST_CAP, needed)
        bounds = replace(bounds, cap=min(bounds.cap, least))
        hard = [each for each in self.balances if each.limit.ceiling == "hard"]
        if worst.is_region_open:
            bounds = self._paid_for_by(hard, bounds, max(LEAST_REGIONAL_CAP, needed))
        allowances = [each for each in hard if not each.asks]
        return self._paid_for_by(allowances, bounds, max(LEAST_ALLOWANCE_CAP, worst.least_cap))

    def _paid_for_by(self, balances: list[Balance], bounds: Bounds, least: int) -> Bounds:
        """The largest cap, from `least` up to the given one, that what is left of each pays for."""
        if not balances or least >= bounds.cap:
            return bounds
        at_least = self.reserve(replace(bounds, cap=least))
        most = [(each, _for_one_call(each, asked_of(each, at_least))) for each in balances]

        def is_too_dear(cap: int) -> bool:
            reservation = self.reserve(replace(bounds, cap=cap))
            return any(asked_of(each, reservation) > amount for each, amount in most)

        if not is_too_dear(bounds.cap):
            return bounds
        if is_too_dear(least):
            return replace(bounds, cap=least)
        affordable = bisect_left(range(least + 1, bounds.cap), True, key=is_too_dear)
        return replace(bounds, cap=least + affordable)

    def is_short_of_allowance(self, bounds: Bounds) -> bool:
        """Whether a budget that asks nobody is a reason for the cap."""
        longest = self.reserve(replace(bounds, cap=self.longest_cap))
        unasked = (each for each in self.balances if not each.asks)
        return any(asked_of(each, longest) > each.room * OUTPUT_SHARE for each in unasked)

    def _with_affordable_uses(self, bounds: Bounds) -> Bounds:
        tools = [tool for tool in self.worst.tools if tool.can_be_limited]
        if not tools:
            return bounds
        uses = max(tool.uses or tool.usual_uses for tool in tools)
        while uses > 1 and not self._fits(replace(bounds, uses=uses), TOOLS_SHARE):
            uses //= 2
        bounds = replace(bounds, uses=uses)
        sets_uses = any(bounds.uses_of(tool) != tool.uses or tool.result is None for tool in tools)
        return replace(bounds, sets_uses=sets_uses)

    def _with_affordable_cap(self, bounds: Bounds) -> Bounds:
        least, longest = bounds.cap, self.longest_cap
        if least >= longest:
            return bounds
        # After a cut, a third try would cost more than keeping others waiting does.
        share, cap = 1 if self.wanted_cap else OUTPUT_SHARE, longest
        at_least, at_most = self.reserve(bounds), self.reserve(replace(bounds, cap=longest))
        for balance in self.balances:
            asked = asked_of(balance, at_least)
            if per_token := (asked_of(balance, at_most) - asked) / (longest - least):
                for_input = asked - least * per_token
                cap = min(cap, int((balance.room - for_input) * share / per_token))
        # With tools, the cost need not grow evenly with the cap.
        while cap > least and self.worst.tools and not self._fits(replace(bounds, cap=cap), 1):
            cap //= 2
        return replace(bounds, cap=max(cap, least))

    def _is_small(self, input_tokens: int, share: float) -> bool:
        """Most calls fit in a share of the room at their longest, and are priced only that once."""
        return not self.worst.tools and self._fits(Bounds(input_tokens, self.longest_cap), share)

    def _fits(self, bounds: Bounds, share: float) -> bool:
        reservation = self.reserve(bounds)
        return all(asked_of(each, reservation) <= each.room * share for each in self.balances)


def _for_one_call(balance: Balance, least: int) -> float:
    """The most that a call may reserve of a budget, given the least that it needs."""
    if balance.budget.is_rate_limit:
        # Late in a minute, it had better wait for the next than get a stump of an answer.
        return least + (balance.effective - least) * OUTPUT_SHARE
    return balance.left
