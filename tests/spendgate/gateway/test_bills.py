"""What only the end of a stream tells of its price, and rates for one provider."""

from budgets.models import Entry
from budgets.rules.amounts import to_text
from budgets.rules.rates import Rate
from tests.spendgate.gateway.calls import CHAT, MESSAGES, body, charged, set_rate, the_row
from tests.spendgate.gateway.scripted import stream, whole
from tests.support.named_providers import add_provider

USED = {"prompt_tokens": 2000, "completion_tokens": 500}


def test_the_bill_at_the_end_of_openrouters_stream_is_booked(gateway, scripted):
    add_provider(scripted, "router", prices="openrouter")
    last = {"model": "acme/new", "choices": [], "usage": USED | {"cost": 0.0206}}
    scripted.will_answer(stream(last))
    gateway.post("/via/router/v1/chat/completions", json=body(CHAT, model="acme/new", stream=True))
    assert (charged(), the_row().guessed_model) == (("0.0206", False), "")


def test_a_streamed_refusal_that_anthropic_does_not_bill_costs_nothing(gateway, scripted):
    add_provider(scripted, "claude", "anthropic")
    usage = {"input_tokens": 20_000, "output_tokens": 0}
    refusal = {"stop_reason": "refusal", "stop_details": {"type": "refusal", "category": "cyber"}}
    events = (
        {"type": "message_start", "message": {"model": "test", "usage": usage}},
        {"type": "message_delta", "delta": refusal, "usage": {"output_tokens": 0}},
        {"type": "message_stop"},
    )
    scripted.will_answer(stream(*events))
    gateway.post("/via/claude/v1/messages", json=body(MESSAGES, stream=True))
    assert (charged(), the_row().input_tokens) == (("0.00", False), 20_000)


def test_a_rate_for_one_provider_prices_only_its_calls(gateway, scripted):
    set_rate("gpt-4o via contract", Rate(input=1, output=2))
    scripted.will_answer(whole({"model": "gpt-4o-2024-08-06", "usage": USED}))
    for name in ("contract", "retail"):
        add_provider(scripted, name)
        gateway.post(f"/via/{name}/v1/chat/completions", json=body(CHAT, model="gpt-4o"))
    costs = {row.provider: to_text(row.usd) for row in Entry.objects.all()}
    assert costs == {"contract": "0.003", "retail": "0.01"}
