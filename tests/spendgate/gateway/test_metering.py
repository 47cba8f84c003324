"""What calls are charged, through the running gateway and through the API."""

import pytest

from budgets.models import Entry
from budgets.rules.amounts import to_text
from budgets.rules.rates import Rate
from tests.spendgate.gateway.calls import (
    CHAT,
    EMBEDDINGS,
    HELLO,
    MESSAGES,
    RESPONSES,
    call,
    charged,
    set_rate,
    streamed_or_not,
    the_row,
)

SPLIT = {"ephemeral_5m_input_tokens": 40_000, "ephemeral_1h_input_tokens": 60_000}
WRITTEN = {"cache_creation_input_tokens": 100_000, "cache_creation": SPLIT}
CACHED = {"cached_tokens": 90_000}
REASONING = {"completion_tokens_details": {"reasoning_tokens": 4000}}
SEARCHED = {"tool_usage": {"web_search": {"num_requests": 3}}}
RAW = {"model": "gpt-4o-mini", "usage": {"prompt_tokens": 1000, "completion_tokens": 500}}


@streamed_or_not
@pytest.mark.parametrize(
    ("path", "given", "made", "usage", "response", "usd"),
    [
        (CHAT, 100_000, 1000, {"prompt_tokens_details": CACHED}, {}, "0.048"),
        (RESPONSES, 100_000, 1000, {"input_tokens_details": CACHED}, {}, "0.048"),
        (MESSAGES, 10_000, 1000, {"cache_read_input_tokens": 90_000}, {}, "0.048"),
        (MESSAGES, 0, 0, WRITTEN, {}, "0.34"),
        (CHAT, 1000, 5000, REASONING, {}, "0.052"),
        (MESSAGES, 200_000, 2000, {}, {}, "0.42"),
        (MESSAGES, 200_001, 2000, {}, {}, "0.830004"),
        (CHAT, 100_000, 10_000, {}, {"service_tier": "flex"}, "0.15"),
        (RESPONSES, 100_000, 10_000, {}, {"service_tier": "default"}, "0.30"),
        (MESSAGES, 5000, 500, {"server_tool_use": {"web_search_requests": 3}}, {}, "0.045"),
        (RESPONSES, 5000, 500, {}, SEARCHED, "0.045"),
        (RESPONSES, 5000, 500, {}, {"status": "incomplete"}, "0.015"),
    ],
)
def test_a_call_costs_what_was_served(
    gateway, provider, stream, path, given, made, usage, response, usd
):
    output = {"completion_tokens" if path == CHAT else "output_tokens": made}
    provider.plan(input_tokens=given, output_tokens=0, usage=usage | output, response=response)
    assert call(gateway, path, stream=stream, cap=10_000, service_tier="priority").is_success
    assert charged() == (usd, False)


def test_the_official_packages_work_unmodified_and_each_call_is_on_disk_when_it_returns(
    gpt, claude, provider
):
    def last_event(stream):
        return list(stream)[-1]

    mini, haiku = {"model": "gpt-4o-mini"}, {"model": "claude-haiku-4-5", "max_tokens": 50}
    chat, message = gpt.chat.completions.create, claude.messages.create
    for count, works in enumerate(
        [
            lambda: chat(**mini, messages=HELLO).choices[0].message.content,
            lambda: last_event(chat(**mini, messages=HELLO, stream=True)).choices[0].finish_reason,
            lambda: gpt.responses.create(**mini, input="Hello").output_text,
            lambda: last_event(gpt.responses.create(**mini, input="Hi", stream=True)).response,
            lambda: gpt.embeddings.create(model="text-embedding-3-small", input="Hello").data,
            lambda: message(**haiku, messages=HELLO).content[0].text,
            lambda: last_event(message(**haiku, messages=HELLO, stream=True)).type,
        ],
        start=1,
    ):
        assert works()
        rows = Entry.objects.filter(estimate=False)
        assert len(rows) == count
        assert sum(row.usd for row in rows) == provider.bill * 10**9


def test_a_row_says_who_used_what(gateway, provider):
    provider.plan(input_tokens=1000, response={"model": "test-2026-01-01"})
    names = {"X-Spendgate-Role": "%E4%BD%9C%E5%AE%B6", "X-Spendgate-Scenario": "отчёт".encode()}
    answer = call(gateway, headers={**names, "X-Spendgate-Run": "r1"})
    row = the_row()
    assert (row.role, row.scenario, row.run, row.kind) == ("作家", "отчёт", "r1", "gateway")
    assert (row.provider, row.model) == ("openai", "test-2026-01-01")
    assert (row.input_tokens, row.output_tokens, row.units) == (1000, 20, {"tokens": 1_020_000})
    assert row.turn == answer.headers["X-Spendgate-Turn"]


def test_an_unknown_model_is_a_marked_estimate_until_an_owner_prices_it(gateway, provider):
    provider.plan(input_tokens=1000)
    gateway.post(EMBEDDINGS, json={"model": "acme-next", "input": "Hello"})
    assert charged() == ("0.03", True)
    set_rate("acme-next", Rate(input=0, output=0))
    gateway.post(EMBEDDINGS, json={"model": "acme-next", "input": "Hello"})
    assert Entry.objects.filter(usd=0, estimate=False).count() == 1


def test_a_raw_response_settles_a_turn_once(api):
    turn = api.post("/turns", json={}).json()["id"]
    cost = {"provider": "openai", "response": RAW, "usage": {"minutes": 2}}
    first = api.post(f"/turns/{turn}/settle", json=cost).json()
    set_rate("gpt-4o-mini", Rate(input=1, output=1))
    assert api.post(f"/turns/{turn}/settle", json=cost).json() == first
    amounts = {"usd": "0.00045", "usd_list": "0.00045", "tokens": "1500", "minutes": "2"}
    assert first["cost"] == amounts


def test_a_response_is_priced_at_a_rate_that_another_process_has_just_set(api):
    api.get("/status")
    set_rate("gpt-4o-mini", Rate(input=1, output=1))
    api.post("/usage", json={"provider": "openai", "response": RAW, "billing": "subscription"})
    assert (the_row().usd, to_text(the_row().usd_list)) == (0, "0.0015")


@pytest.mark.parametrize(
    ("sent", "field"),
    [
        ({"provider": None}, "provider"),
        ({"response": {"model": "gpt-5"}}, "response"),
        ({"response": "text"}, "response"),
        ({"usage": {"usd": 1}}, "usage.usd"),
        ({"session": "s"}, "session"),
    ],
)
def test_a_response_that_cannot_be_priced_is_refused_by_field(api, sent, field):
    answer = api.post("/usage", json={"provider": "openai", "response": RAW, **sent})
    assert (answer.status_code, answer.json()["error"]["field"]) == (422, field)
    assert not Entry.objects.exists()


def test_a_sessions_running_total_is_booked_as_its_growth(api):
    for total in ("0.30", "0.50", "0.60"):
        api.post("/usage", json={"usage": {"usd": total}, "session": "s"})
    assert [to_text(row.usd) for row in Entry.objects.order_by("id")] == ["0.30", "0.20", "0.10"]
