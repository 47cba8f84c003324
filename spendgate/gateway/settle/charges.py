"""What a call is charged: its usage where the provider gave it, else a marked estimate."""

from contextlib import suppress

from msgspec.structs import replace

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import Usage, label
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from spendgate.gateway.bound.worst_case import LARGEST_WINDOW, Bounds
from spendgate.gateway.call_state import Call
from spendgate.gateway.usage.outcome import Outcome

# Reasoning is billed but not shown, so an answer's text alone would be too little.
UNSEEN_TOKENS_PER_SECOND = 200
# An answer that was never seen is taken to be this long, and longer by its time.
UNSEEN_ANSWER = 8192


def reported(prices: PriceList, outcome: Outcome) -> list[Usage]:
    """The usage in an answer. Usage that makes no sense, or is all zeros, tells nothing."""
    response = outcome.meter.response
    if outcome.served_model:
        response["model"] = outcome.served_model
    with suppress(Invalid):
        return prices.read(response)
    return []


def is_free(outcome: Outcome, parts: list[Usage]) -> bool:
    """Whether the provider has done no work."""
    meter = outcome.meter
    if not outcome.may_be_billed:
        return True
    return bool(meter.error) and not (parts or (outcome.is_stream and meter.estimate_output()))


def costs(
    call: Call, prices: PriceList, bounds: Bounds, outcome: Outcome, parts: list[Usage]
) -> list[Cost]:
    """A cost for each model that was used. `parts` is what the provider reported."""
    if parts and outcome.meter.has_final_usage:
        return prices.costs(parts)
    if call.asked.unreported and outcome.is_complete:
        return prices.costs([call.asked.unreported])
    estimate = _estimate(call, prices, bounds, outcome, parts, outcome.seconds)
    note = f"{outcome.why} Its tokens were estimated."
    return [
        replace(cost, estimate=True, note=f"{note} {cost.note}".strip())
        for cost in (
            prices.costs(estimate) if _can_estimate(outcome) else [_whole(prices, estimate)]
        )
    ]


def if_lost(
    call: Call,
    prices: PriceList,
    bounds: Bounds,
    outcome: Outcome | None = None,
    seconds_ahead: float = 0.5,
) -> Cost:
    """What to book if the server is killed before the next renewal of the call's lease."""
    parts = reported(prices, outcome) if outcome else []
    outcome = outcome or Outcome(call.asked.new_meter(), call.asked.is_stream)
    seconds = outcome.seconds + seconds_ahead
    cost = call.upstream.billed(
        prices.cost(_estimate(call, prices, bounds, outcome, parts, seconds))
    )
    # By the answer's id, an import knows that the ledger has this call already.
    return replace(cost, instead_of=call.asked_model, answer_id=outcome.meter.answer_id)


def _can_estimate(outcome: Outcome) -> bool:
    return outcome.has_hung or (outcome.is_stream and outcome.meter.can_estimate)


def _whole(prices: PriceList, parts: list[Usage]) -> Cost:
    return prices.cost(parts, at_worst=True)


def _estimate(
    call: Call,
    prices: PriceList,
    bounds: Bounds,
    outcome: Outcome,
    parts: list[Usage],
    seconds: float,
) -> list[Usage]:
    worst, meter = call.worst, outcome.meter
    model = label(meter.response, "model") or worst.model
    window = worst.window(prices, worst.model)
    most = outcome.cap or worst.most_output(window)
    written = meter.estimate_output() // worst.choices + round(seconds * UNSEEN_TOKENS_PER_SECOND)
    if not _can_estimate(outcome):
        # Nothing says how far it got, so it is charged as reserved, but for a very large cap.
        cap = min(most, UNSEEN_ANSWER + written) if meter.can_estimate else most
        return worst.parts(prices, replace(bounds, input=call.input.most, cap=cap), worst.model)
    if meter.tool_uses and worst.tools:
        # What the tools brought back is reported only at the end.
        cap = min(written // worst.capped_passes, most)
        used = replace(bounds, input=call.input.likely, cap=cap, uses=meter.tool_uses)
        return worst.parts(prices, replace(used, lowers_uses=True), worst.model)

    if not parts:
        counts = _likely_input(call, window or LARGEST_WINDOW)
        parts = [Usage(model, counts, worst.tier, worst.regional)]
    if not outcome.has_hung:
        counts, output = parts[0].counts, min(written, most + worst.beyond_cap) * worst.choices
        for kind, count in {worst.output_kind: output, **worst.extras}.items():
            counts[kind] = max(counts.get(kind, 0), count)
    return parts


def _likely_input(call: Call, window: int) -> dict[str, int]:
    """The input of a call whose provider never reported it, by kind."""
    likely = min(call.input.likely, window)
    cached = min(call.input.cached, likely)
    return {"cache_read": cached, call.worst.input_kind: likely - cached}
