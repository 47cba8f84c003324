"""The official SDKs: through the gateway as a run, and directly, settled from their responses."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import anthropic
import openai
import pytest

import spendgate_client as client
from budgets.runs import owner_actions
from spendgate_client import CreditExhausted, Spendgate, Unavailable, WorkloadPaused
from tests.client.rows import dollars, only_run, rows, turns
from tests.support.cast import answer, as_owner, open_cards
from tests.support.programs import eventually
from tests.support.providers import ANTHROPIC_KEY, OPENAI_KEY

MESSAGES = [{"role": "user", "content": "a private prompt"}]
SIDES = ["openai", "anthropic"]


def ask(side, arguments):
    """With 4,000 tokens of output, each call costs about $0.04."""
    if side == "openai":
        chat = openai.OpenAI(**arguments, max_retries=0).chat.completions
        return chat.create(model="gpt-5", max_completion_tokens=4000, messages=MESSAGES)
    messages = anthropic.Anthropic(**arguments, max_retries=0).messages
    return messages.create(model="claude-haiku-4-5", max_tokens=8000, messages=MESSAGES)


def direct(side, provider):
    if side == "openai":
        return {"base_url": f"{provider.url}/v1", "api_key": OPENAI_KEY}
    return {"base_url": provider.url, "api_key": ANTHROPIC_KEY}


@pytest.mark.parametrize("side", SIDES)
def test_a_gateway_refusal_pauses_the_run_and_a_raise_finishes_it(gate, provider, owner, side):
    provider.plan(output_tokens=8000, input_tokens=10)

    @client.agent(name="отчёт", budget_usd=0.1, role="писатель", gate=gate)
    def report(run):
        for n in range(3):
            run.step(f"part {n}", lambda: ask(side, getattr(run, side)()).id)

    with pytest.raises(WorkloadPaused, match="Out of budget") as raised:
        report()
    assert (raised.value.reason, raised.value.run_id) == ("budget", only_run().id)
    assert (raised.value.budgets[0]["window"], len(provider.calls)) == ("run", 2)
    answer(owner, "double")
    gate.run_ready(report)
    assert (only_run().state, len(provider.calls)) == ("completed", 3)
    assert sum(map(Decimal, dollars())) == provider.bill
    assert {(row.role, row.scenario) for row in rows()} == {("писатель", "отчёт")}


def test_a_wrapped_refusal_is_a_pause_even_if_an_owner_has_already_raised(async_gate, owner):
    @client.agent(budget_usd=0.03, gate=async_gate)
    async def framework(run):
        chat = openai.AsyncOpenAI(**run.openai()).chat.completions
        try:
            async with asyncio.TaskGroup() as group:
                call = chat.create(model="gpt-5", max_completion_tokens=4000, messages=MESSAGES)
                group.create_task(call)
        except Exception as error:
            answer(owner, "double")
            raise RuntimeError("The model failed.") from error

    with pytest.raises(WorkloadPaused):
        asyncio.run(framework())
    assert only_run().state == "ready"


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("way", ["gateway", "direct"])
def test_an_empty_account_pauses_the_run_until_an_owner_resumes_it(gate, provider, side, way):
    def call(run):
        if way == "gateway":
            return ask(side, getattr(run, side)()).id
        with run.turn(reserve=0.5) as turn:
            return turn.settle(ask(side, direct(side, provider)))

    report = client.agent(gate=gate)(lambda run: run.step("call", call, run))
    provider.plan(out_of_credit=True)
    with pytest.raises(CreditExhausted) as raised:
        report()
    assert (raised.value.reason, only_run().pause_reason, rows()) == ("credit", "credit", [])
    provider.plan()
    as_owner(owner_actions.resume, only_run().id, only_run().revision)
    gate.run_ready(report)
    assert (only_run().state, Decimal(*dollars())) == ("completed", provider.bill)


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("enforced_spend_limit_reached", CreditExhausted),
        ("contract_spend_limit_reached", CreditExhausted),
        ("rate_limit_exceeded", anthropic.RateLimitError),
    ],
)
def test_anthropics_spend_limit_is_told_from_its_rate_limit(gate, provider, code, error):
    details = {"type": "rate_limit_error", "message": "No.", "details": {"error_code": code}}
    provider.plan(error=(429, {"type": "error", "error": details}))
    with pytest.raises(error):
        client.agent(gate=gate)(lambda run: ask("anthropic", direct("anthropic", provider)))()
    assert only_run().state == ("paused" if error is CreditExhausted else "failed")


def test_a_loop_in_one_step_waits_for_a_raise_and_pays_for_nothing_twice(gate, provider, owner):
    @client.agent(budget_usd=0.1, wait=60, gate=gate)
    def framework(run):
        return run.step("loop", lambda: [ask("openai", run.openai()).id for _ in range(4)])

    provider.plan(output_tokens=4000)
    with ThreadPoolExecutor() as pool:
        answers = pool.submit(framework)
        eventually(open_cards)
        assert (len(provider.calls), only_run().state) == (2, "running")
        answer(owner, "double")
    assert (len(answers.result()), len(provider.calls), only_run().state) == (4, 4, "completed")


def test_a_gateway_that_was_away_for_a_moment_fails_no_run(link, agent):
    def call(run):
        link.is_down = True
        try:
            ask("openai", run.openai())
        finally:
            link.is_down = False

    with pytest.raises(Unavailable, match="gateway"):
        client.agent(gate=Spendgate(link.url, agent.token))(call)()
    assert only_run().state == "running"


def test_a_client_points_an_sdk_at_the_gateway_with_its_names(gate, provider):
    ask("anthropic", gate.anthropic(role="a: b%", scenario="chat", attended=True, wait=0.5))
    assert [(row.role, row.scenario) for row in rows()] == [("a: b%", "chat")]


@pytest.mark.parametrize("side", SIDES)
def test_a_response_is_priced_and_its_text_is_not_sent(link, agent, provider, side):
    with Spendgate(link.url, agent.token).turn(reserve=0.5) as turn:
        response = ask(side, direct(side, provider))
        turn.settle(response, units={"builds": 1})
    text = response.choices[0].message.content if side == "openai" else response.content[0].text
    assert (Decimal(*dollars()), rows()[0].provider) == (provider.bill, side)
    assert text not in str(link.seen)
    assert turns("open") == []


def test_what_is_sent_of_a_response_has_the_price_of_the_whole(link, agent, api):
    response = {
        "object": "response",
        "model": "gpt-5",
        "service_tier": "flex",
        "instructions": "private",
        "usage": {"input_tokens": 5000, "output_tokens": 500},
        "tools": [{"description": "private", "container": {"memory_limit": "4g"}}],
        "output": [
            {"type": "web_search_call", "action": {"query": "private"}},
            {"type": "code_interpreter_call", "container_id": "c1", "code": "private"},
            {"type": "message", "content": [{"text": "private"}]},
        ],
    }
    Spendgate(link.url, agent.token).record(response)
    api.post("/usage", json={"provider": "openai", "response": response})
    assert dollars() == ["0.135625"] * 2
    assert "private" not in str(link.seen)


def test_what_is_sent_of_a_response_still_shows_which_fees_are_billed(link, agent):
    usage = {"input_tokens": 1000, "output_tokens": 0}
    refused = {"type": "message", "model": "claude-opus-5-5", "usage": usage, "content": []}
    refused["stop_reason"] = "refusal"
    searches = {"groundingMetadata": {"webSearchQueries": ["private", "private too"]}}
    grounded = {"modelVersion": "gemini-3-flash-preview", "candidates": [searches]}
    actions = [{"type": "search"}, {"type": "open_page", "url": "private"}]
    searched = {"object": "response", "model": "gpt-4o", "usage": usage}
    searched["output"] = [{"type": "web_search_call", "action": action} for action in actions]
    gate = Spendgate(link.url, agent.token)
    gate.record(refused | {"stop_details": {"category": "cyber", "explanation": "private"}})
    gate.record(refused | {"stop_details": None})
    gate.record(grounded | {"usageMetadata": {"promptTokenCount": 1000}})
    gate.record(searched | {"tools": [{"type": "web_search_preview"}]})
    assert dollars() == ["0.00", "0.004", "0.0285", "0.0275"]
    assert "private" not in str(link.seen)
