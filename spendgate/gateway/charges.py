"""What a call is charged: its usage where the provider gave it, else a marked estimate."""

from contextlib import suppress
from dataclasses import replace

from budgets.pricing import usage
from budgets.pricing.usage import Usage
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from spendgate.gateway.meters import StreamMeter
from spendgate.gateway.turns import OpenTurn

# Reasoning is billed but not shown, so a stream's text alone would be too little.
UNSEEN_TOKENS_PER_SECOND = 200


def for_response(turn: OpenTurn, response: object, why: str) -> Cost | None:
    """`why` is the reason for an estimate, should it come to one. None means no charge."""
    if parts := _reported(turn, response):
        return turn.prices.cost(parts)
    if usage.get(response, "error"):
        return None
    return _marked(turn.worst.cost(turn.prices), f"{why} It was charged its reservation.")


def for_stream(turn: OpenTurn, meter: StreamMeter, seconds: float, why: str) -> Cost | None:
    parts, worst, prices = _reported(turn, meter.response), turn.worst, turn.prices
    if parts and meter.has_final_usage:
        return prices.cost(parts)
    if meter.error and not (parts or meter.output_tokens):
        return None
    most_input, most_output = worst.tokens(prices, worst.model, worst.most_output)
    if not parts:
        model = usage.label(meter.response, "model") or worst.model
        parts = [Usage(model, {"input": most_input}, worst.tier, worst.regional)]
    unseen = round(seconds * UNSEEN_TOKENS_PER_SECOND) * worst.choices
    output = min(meter.output_tokens + unseen, most_output)
    counts = parts[0].counts
    counts[worst.output_kind] = max(counts.get(worst.output_kind, 0), output)
    for fee, count in worst.fees.items():
        counts[fee] = max(counts.get(fee, 0), count)
    return _marked(prices.cost(parts), f"{why} Its tokens were estimated.")


def _reported(turn: OpenTurn, response: object) -> list[Usage]:
    """Usage that makes no sense, or is all zeros, tells nothing."""
    with suppress(Invalid):
        return turn.prices.read(response)
    return []


def _marked(cost: Cost, note: str) -> Cost:
    return replace(cost, estimate=True, note=f"{note} {cost.note}".strip())
