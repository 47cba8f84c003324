"""Calls that bring a credential of their own."""

import anthropic
import httpx
import pytest
from django.db import connection

from budgets.models import Entry, Turn
from tests.spendgate.gateway.calls import HELLO, MESSAGES, body, the_row
from tests.support.cast import Agent, budget, set_limit
from tests.support.installation import PLAIN
from tests.support.named_providers import add_provider
from tests.support.programs import eventually
from tests.support.providers import ANTHROPIC_KEY, OWN_KEY, SUBSCRIPTION_TOKEN

CLAUDE = "/via/claude/v1/messages"
SUBSCRIPTION = {"authorization": f"Bearer {SUBSCRIPTION_TOKEN}"}


@pytest.fixture
def send(server, gateway, provider, agent):
    """Posts a call with the agent key in X-Spendgate-Key, and these other headers."""
    provider.plan(input_tokens=1000, output_tokens=100)

    def send(headers, path=CLAUDE):
        headers = {"X-Spendgate-Key": agent.token, **headers}
        return httpx.post(server.url + path, json=body(path), headers=headers, **PLAIN)

    return send


def credentials_of(call):
    names = ("authorization", "x-api-key", "x-goog-api-key", "api-key", "x-spendgate-key")
    return {name: call.headers[name] for name in names if name in call.headers}


@pytest.mark.parametrize("stream", [False, True])
def test_a_subscription_is_booked_at_list_price_and_its_token_is_kept_nowhere(
    server, provider, agent, stream
):
    add_provider(provider, "claude", "anthropic", pass_through=True)
    provider.plan(input_tokens=1000, output_tokens=100)
    with anthropic.Anthropic(
        base_url=f"{server.url}/via/claude",
        auth_token=SUBSCRIPTION_TOKEN,
        default_headers={"X-Spendgate-Key": agent.token, "anthropic-beta": "oauth-2025-04-20"},
    ) as client:
        asked = {"model": "claude-haiku-4-5", "messages": HELLO, "max_tokens": 100}
        list(client.messages.create(**asked, stream=stream))
    row = the_row()
    assert (row.subscription, row.usd, row.usd_list) == (True, 0, 1_500_000)
    assert credentials_of(provider.calls[0]) == SUBSCRIPTION
    assert provider.calls[0].headers["anthropic-beta"] == "oauth-2025-04-20"
    assert SUBSCRIPTION_TOKEN not in server.output
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            assert SUBSCRIPTION_TOKEN not in repr(cursor.fetchall())


@pytest.mark.parametrize(
    ("sent", "forwarded", "is_subscription"),
    [
        ({"x-api-key": OWN_KEY}, {"x-api-key": OWN_KEY}, False),
        ({"authorization": f"bearer {OWN_KEY}"}, {"authorization": f"Bearer {OWN_KEY}"}, False),
        (SUBSCRIPTION | {"x-api-key": OWN_KEY, "api-key": OWN_KEY}, SUBSCRIPTION, True),
        (
            {"authorization": f"Bearer {OWN_KEY}", "x-api-key": SUBSCRIPTION_TOKEN},
            {"authorization": f"Bearer {OWN_KEY}"},
            False,
        ),
        ({"authorization": "Bearer sg_other", "x-api-key": OWN_KEY}, {"x-api-key": OWN_KEY}, False),
        ({}, {"authorization": f"Bearer {ANTHROPIC_KEY}"}, False),
    ],
)
def test_one_credential_is_forwarded_and_that_one_decides_the_booking(
    send, provider, sent, forwarded, is_subscription
):
    add_provider(provider, "claude", "anthropic", pass_through=True)
    assert send(sent).status_code == 200
    assert credentials_of(provider.calls[0]) == forwarded
    assert (the_row().subscription, the_row().usd > 0) == (is_subscription, not is_subscription)


def test_only_anthropics_api_has_subscriptions(send, provider):
    add_provider(provider, "acme", pass_through=True)
    send(SUBSCRIPTION, "/via/acme/v1/chat/completions")
    assert (the_row().subscription, the_row().usd) == (False, 3_000_000)


@pytest.mark.parametrize("path", [CLAUDE, MESSAGES])
def test_an_own_credential_is_refused_where_no_owner_allowed_it(send, provider, path):
    add_provider(provider, "claude", "anthropic")
    refusal = send(SUBSCRIPTION, path)
    assert (refusal.status_code, provider.calls) == (403, [])
    assert "allow pass-through" in refusal.text


def test_a_pass_through_needs_both_the_agent_key_and_a_credential(send, provider, agent):
    add_provider(provider, "claude", "anthropic", pass_through=True, key="")
    for headers in (
        {},
        {"x-api-key": Agent("other").token},
        {"X-Spendgate-Key": "sg_wrong", **SUBSCRIPTION},
        {"X-Spendgate-Key": "", **SUBSCRIPTION},
        {"X-Spendgate-Key": "", "x-api-key": agent.token, **SUBSCRIPTION},
    ):
        refusal = send(headers)
        assert refusal.status_code == 401
        assert SUBSCRIPTION_TOKEN not in refusal.text
    assert "X-Spendgate-Key" in send({"X-Spendgate-Key": "", **SUBSCRIPTION}).text
    assert send(SUBSCRIPTION, f"{CLAUDE}?key={OWN_KEY}").status_code == 400
    assert provider.calls == []


@pytest.mark.parametrize(("unit", "limit"), [("usd_list", "0.003"), ("tokens", 1100)])
def test_a_subscription_passes_a_spent_usd_budget_and_is_stopped_by_its_own_units(
    send, provider, agent, unit, limit
):
    add_provider(provider, "claude", "anthropic", pass_through=True)
    set_limit("brain day", 1)
    agent.spend(1, role="other")
    set_limit("role agent day", limit, unit, ceiling="soft")
    assert send({"x-api-key": OWN_KEY}).status_code == 402
    assert [send(SUBSCRIPTION).status_code for _ in range(2)] == [200, 402]
    assert budget("brain day")["spent"] == "1.00"


def test_a_subscription_call_reserves_no_usd_and_its_estimate_costs_none(send, provider):
    add_provider(provider, "claude", "anthropic", pass_through=True)
    provider.plan(break_after=0)
    assert send(SUBSCRIPTION).status_code == 502
    eventually(Entry.objects.exists)
    assert set(Turn.objects.get().reserve) == {"usd_list", "tokens"}
    row = the_row()
    assert (row.estimate, row.subscription, row.usd, row.usd_list > 0) == (True, True, 0, True)
