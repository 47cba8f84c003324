"""Adds up the usage of a batch's many requests, so that a few sums can be priced in their place."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from msgspec.structs import replace

from budgets.pricing import price_data
from budgets.pricing.counts import Usage
from budgets.rules.amounts import add_to
from budgets.rules.costs import Cost
from budgets.rules.names import MAX_NOTE
from budgets.rules.rates import Rate


class Tally:
    """Requests are added together only where each of their tokens has the same price."""

    def __init__(self, rates: Mapping[str, Rate]) -> None:
        own_steps = (rate.long_above for rate in rates.values() if rate.long_above)
        self._steps = sorted({*price_data.current().steps, *own_steps})
        self._sums: dict[Hashable, list[Usage]] = {}

    def __len__(self) -> int:
        return len(self._sums)

    @property
    def sums(self) -> list[list[Usage]]:
        """Each has the shape of one request's usage."""
        return list(self._sums.values())

    def add(self, parts: Sequence[Usage]) -> None:
        alike = tuple(map(self._what_sets_the_price, parts))
        earlier = self._sums.get(alike)
        self._sums[alike] = list(map(_added, earlier, parts) if earlier else parts)

    def _what_sets_the_price(self, part: Usage) -> Hashable:
        step = bisect_left(self._steps, part.prompt_tokens)
        marks = part.regional, part.is_fallback, part.is_unbilled, part.bill is None
        return part.model, part.tier, part.note, step, marks


def _added(earlier: Usage, part: Usage) -> Usage:
    counts = Counter(earlier.counts)
    counts.update(part.counts)
    return replace(
        earlier,
        counts=dict(counts),
        reasoning_tokens=earlier.reasoning_tokens + part.reasoning_tokens,
        bill=None if earlier.bill is None else earlier.bill + (part.bill or 0),
        requests=earlier.requests + part.requests,
        longest_prompt=max(earlier.prompt_tokens, part.prompt_tokens),
    )


def total(costs: Sequence[Cost]) -> Cost:
    """One model's costs as one. It can be priced again only if all of them can."""
    first, units = costs[0], dict[str, int]()
    for cost in costs:
        add_to(units, cost.units)
    usage = {}
    if all(cost.usage for cost in costs):
        usage = first.usage | {"parts": [part for cost in costs for part in cost.usage["parts"]]}
    return replace(
        first,
        price=sum(cost.price for cost in costs),
        units=units,
        input_tokens=sum(cost.input_tokens for cost in costs),
        output_tokens=sum(cost.output_tokens for cost in costs),
        cache_read_tokens=sum(cost.cache_read_tokens for cost in costs),
        cache_write_tokens=sum(cost.cache_write_tokens for cost in costs),
        estimate=any(cost.estimate for cost in costs),
        note=" ".join(dict.fromkeys(cost.note for cost in costs if cost.note))[:MAX_NOTE],
        guessed_model=first.guessed_model if usage else "",
        usage=usage,
    )
