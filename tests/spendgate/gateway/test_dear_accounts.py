"""A hard limit holds when the provider's account, and not the request, chooses what costs more."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import pytest

from budgets.models import Turn
from budgets.rules.amounts import to_decimal
from tests.invariants.ceiling.requests import messages, responses
from tests.support.cast import budget, set_limit
from tests.support.counting_provider import CountingProvider
from tests.support.named_providers import add_provider
from tests.support.tunnel import AZURE, RELAY, tunnel_to

# Each can cost $0.60 at the standard price.
TIER, REGION = responses(max_output_tokens=60_000), messages(max_tokens=40_000)
AS_IT_IS = replace(TIER, headers={"X-Spendgate-Fit": "false"})


@pytest.fixture(scope="module")
def account():
    with CountingProvider() as made:
        yield made


@pytest.fixture(scope="module")
def server_settings(account, tmp_path_factory):
    with tunnel_to(account, tmp_path_factory.mktemp("tunnel")) as settings:
        yield settings


@pytest.fixture
def client(gateway, account):
    account.reset()
    return gateway


@pytest.mark.parametrize("limit", ["0.62", "1.25", "13"])
@pytest.mark.parametrize("call", [TIER, AS_IT_IS, REGION], ids=["tier", "as it is", "region"])
def test_the_limit_holds_from_the_first_call(client, account, call, limit):
    set_limit("brain total", limit)
    account.plan(is_greedy=True, has_dear_account=True, seconds=0.1)
    with ThreadPoolExecutor(24) as threads:
        statuses = set(threads.map(lambda _: call.send(client).status_code, range(24)))

    assert account.bill == Decimal(budget("brain total")["spent"]) <= Decimal(limit)
    assert statuses == ({402} if limit == "0.62" and call is not TIER else {200, 402})


@pytest.mark.parametrize("is_relayed", [False, True])
@pytest.mark.parametrize(
    ("call", "limit", "statuses"), [(TIER, "0.7", [200, 402]), (REGION, "0.63", [402, 402])]
)
def test_the_limit_holds_when_the_account_is_set_to_a_dearer_choice_between_two_calls(
    client, account, call, limit, statuses, is_relayed
):
    if is_relayed:
        api, _, path = call.path[1:].partition("/")
        url = f"{RELAY}/v1" if api == "openai" else RELAY
        add_provider(account, "relay", api=api, url=url, prices=api)
        call = replace(call, path=f"/via/relay/{path}")
    set_limit("brain total", 100)
    assert call.send(client).is_success
    set_limit("brain total", limit)
    account.plan(is_greedy=True, has_dear_account=True)

    assert [call.send(client).status_code for _ in range(2)] == statuses
    assert account.bill == Decimal(budget("brain total")["spent"]) <= Decimal(limit)


def test_the_last_of_the_money_pays_for_the_dearer_region_out_of_the_cap(client, account):
    # The usual floor of 8,192 tokens would need $0.135 in the US, and 2,048 need $0.034.
    fitted = replace(REGION, headers={"X-Spendgate-Fit": "true"})
    account.plan(is_greedy=True, has_dear_account=True)
    set_limit("brain total", "0.03")
    assert fitted.send(client).status_code == 402

    set_limit("brain total", "0.1")
    fitted.send(client)
    assert 6000 < account.calls[0].cap < 6061
    assert Decimal("0.099") < account.bill <= Decimal("0.1")


def test_a_compaction_is_given_the_standard_tier_too(client, account):
    set_limit("brain total", 2)
    content = {"model": "gpt-5", "input": "Hi"}
    assert client.post("/openai/v1/responses/compact", json=content).is_success
    assert [call.body for call in account.calls] == [content | {"service_tier": "default"}]


def test_far_from_the_limit_a_model_with_short_answers_gets_a_cap_that_it_takes(client, account):
    set_limit("brain total", 100)
    assert client.post(TIER.path, json={"model": "gpt-4o-mini", "input": "Hi"}).is_success
    assert [call.cap for call in account.calls] == [16_384]


@pytest.mark.parametrize("path", [TIER.path, "/via/azure/v1/responses"])
@pytest.mark.parametrize(
    ("has_dear_account", "last"), [(True, (None, "1.20")), (False, ("default", "0.60"))]
)
def test_the_tier_is_set_only_near_the_limit_and_not_against_the_accounts_known_choice(
    client, account, path, has_dear_account, last
):
    add_provider(account, "azure", url=AZURE, prices="azure")
    account.plan(has_dear_account=has_dear_account)
    for limit in (2, 100, 2):
        set_limit("brain total", limit)
        assert replace(TIER, path=path).send(client).is_success

    tiers = [call.body.get("service_tier") for call in account.calls]
    reserved = [f"{to_decimal(turn.reserve['usd']):.2f}" for turn in Turn.objects.order_by("at")]
    assert [*zip(tiers, reserved, strict=True)] == [("default", "0.60"), (None, "1.20"), last]


def test_a_batch_reserves_for_the_dearer_region_whatever_earlier_answers_have_shown(client):
    set_limit("brain total", "0.31")
    assert messages(max_tokens=1).send(client).is_success
    batch = {"requests": [{"custom_id": "a", "params": REGION.body}]}
    assert "needs $0.33" in client.post("/anthropic/v1/messages/batches", json=batch).text
