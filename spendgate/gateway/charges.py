"""What a call is charged: its usage where the provider gave it, else a marked estimate."""

from contextlib import suppress
from dataclasses import replace

from budgets.pricing import usage
from budgets.pricing.usage import Usage
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.turns import OpenTurn

# Reasoning is billed but not shown, so a stream's text alone would be too little.
UNSEEN_TOKENS_PER_SECOND = 200


def reported(turn: OpenTurn, response: object) -> list[Usage]:
    """The usage in an answer. Usage that makes no sense, or is all zeros, tells nothing."""
    with suppress(Invalid):
        return turn.prices.read(response)
    return []


def for_response(turn: OpenTurn, response: object, parts: list[Usage], why: str) -> Cost | None:
    """`why` is the reason for an estimate, should it come to one. None means no charge."""
    if parts:
        return turn.prices.cost(parts)
    if usage.get(response, "error"):
        return None
    return _reservation(turn, why)


def for_stream(
    turn: OpenTurn, call: Call, parts: list[Usage], seconds: float, why: str
) -> Cost | None:
    meter, worst, prices = call.meter, turn.worst, turn.prices
    if parts and meter.has_final_usage:
        return prices.cost(parts)
    if meter.error and not (parts or meter.output_tokens):
        return None
    if not meter.can_estimate:
        return _reservation(turn, why)
    most_input, most_output = worst.tokens(prices, worst.model, worst.most_output)
    if not parts:
        model = usage.label(meter.response, "model") or worst.model
        parts = [Usage(model, _likely_input(call, most_input), worst.tier, worst.regional)]
    unseen = round(seconds * UNSEEN_TOKENS_PER_SECOND) * worst.choices
    output = min(meter.output_tokens + unseen, most_output)
    counts = parts[0].counts
    counts[worst.output_kind] = max(counts.get(worst.output_kind, 0), output)
    for kind, count in worst.all_extras().items():
        counts[kind] = max(counts.get(kind, 0), count)
    return _marked(prices.cost(parts), f"{why} Its tokens were estimated.")


def _likely_input(call: Call, most_input: int) -> dict[str, int]:
    """The input of a call whose provider never reported it, by kind."""
    recognised = call.position.recognised if call.position else None
    if recognised is None:
        return {"input": most_input}
    # `most_input` also has room for error, which is no part of what the call likely used.
    likely = max(most_input - (recognised.most - recognised.likely), 0)
    cached = min(recognised.cached, likely)
    return {"cache_read": cached, call.worst.input_kind: likely - cached}


def _reservation(turn: OpenTurn, why: str) -> Cost:
    return _marked(turn.worst.cost(turn.prices), f"{why} It was charged its reservation.")


def _marked(cost: Cost, note: str) -> Cost:
    return replace(cost, estimate=True, note=f"{note} {cost.note}".strip())
