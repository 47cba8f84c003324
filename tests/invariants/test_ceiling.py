"""A hard limit holds against a provider that bills the most that each request lets it.

CEILING_SEEDS=200 plays that many sets of random requests, and CEILING_SEEDS=17-17 plays one again.
"""

import json
import os
import random
import string
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from decimal import Decimal

import httpx
import pytest

from budgets.controls import freezes
from budgets.models import Entry, Turn
from budgets.rules.amounts import to_text
from budgets.rules.subject import ALL_AGENTS
from spendgate.gateway.bound.text_tokens import ample_tokens
from tests.invariants.ceiling import requests
from tests.invariants.ceiling.random_requests import ALPHABETS, RandomRequests
from tests.invariants.ceiling.requests import chat, gemini, messages, responses
from tests.support.cast import as_owner, open_cards, set_limit
from tests.support.counting_provider import GEMINI_KEY, CountingProvider, media, prose
from tests.support.counting_provider.tokens import count_tokens
from tests.support.installation import NO_REUSE, NOWHERE, PLAIN
from tests.support.named_providers import add_provider
from tests.support.programs import eventually
from tests.support.tunnel import tunnel_to

first_seed, _, last_seed = os.environ.get("CEILING_SEEDS", "8").rpartition("-")
ROUNDING = Decimal("0.000001")
RANDOM_LETTERS = "".join(random.Random(1).choices(string.ascii_lowercase, k=100_000))
LARGE_IMAGE = {"type": "image_url", "image_url": {"url": requests.image_url(1536, 1024)}}
VIDEO = {"type": "input_video_reference", "execution": "client", "video_id": "holds-260000"}
DRAWING_TOOL = {"type": "image_generation", "quality": "high", "size": "3840x2160"}


@pytest.fixture(scope="module")
def running_provider():
    with CountingProvider() as made:
        yield made


@pytest.fixture(scope="module")
def server_settings(running_provider, tmp_path_factory):
    """OpenAI and Anthropic are at their own addresses, as they are by default."""
    with tunnel_to(running_provider, tmp_path_factory.mktemp("tunnel")) as settings:
        yield settings | {"SPENDGATE_NO_PROXY": "127.0.0.1"}


@pytest.fixture
def provider(running_provider, database):
    running_provider.reset()
    running_provider.plan(is_greedy=True)
    add_provider(running_provider, requests.GEMINI_PROVIDER, "gemini", key=GEMINI_KEY)
    return running_provider


@pytest.fixture
def send(server, provider, agent):
    """Sends requests together, and returns their answers once all are booked."""

    def send(*batch, at_once=100):
        def one(number):
            return batch[number].send(client, **{"X-Number": str(number)})

        with ThreadPoolExecutor(at_once) as threads:
            answers = list(threads.map(one, range(len(batch))))
        eventually(lambda: not Turn.objects.filter(state=Turn.State.OPEN).exists())
        return answers

    headers = {"Authorization": f"Bearer {agent.token}"}
    with httpx.Client(base_url=server.url, headers=headers, limits=NO_REUSE, **PLAIN) as client:
        yield send


def dollars(amount):
    return Decimal(to_text(amount))


def booked(rows):
    return dollars(sum(row.usd for row in rows))


def is_refusal(answer, naming=()):
    """Whether the gateway refused a call for money, or for one of these fields."""
    category = answer.headers.get("X-Spendgate-Category")
    if (answer.status_code, category) == (400, "invalid"):
        return any(name in answer.text for name in naming)
    return (answer.status_code, category) == (402, "budget_refused")


def faults_of(request, answer, calls):
    """What went wrong with one request. `calls` is what the provider billed for it."""
    if not (answer.is_success or is_refusal(answer, request.unbounded)):
        yield f"got {answer.status_code}: {answer.text[:300]}"
    if not (calls and answer.is_success):
        return
    turn = Turn.objects.get(id=answer.headers["X-Spendgate-Turn"])
    rows = list(Entry.objects.filter(turn=turn.id))
    # An earlier try, which the gateway's cap cut, had a turn of its own.
    bill, reserved = calls[-1].cost, dollars(turn.reserve.get("usd", 0))
    # Such a call would pass a limit that left it just enough room.
    if bill > reserved + ROUNDING:
        yield f"was billed ${bill} with ${reserved} reserved, for {calls[-1].tokens}"
    if abs(booked(rows) - bill) > ROUNDING and not any(row.estimate for row in rows):
        yield f"was billed ${bill} and booked, unmarked, at ${booked(rows)}"


@pytest.mark.parametrize("seed", range(int(first_seed or 1), int(last_seed) + 1))
def test_random_requests_never_pass_a_hard_limit(send, provider, seed):
    maker, faults, accepted = RandomRequests(seed), [], 0
    for least, most in [(0.05, 1), (1, 10), (10, 100), (500, 1000)]:
        limit = provider.bill + Decimal(f"{maker.random.uniform(least, most):.2f}")
        limit = max(limit, booked(Entry.objects.all())).quantize(Decimal("0.01"))
        set_limit("brain total", str(limit))
        plan = maker.rarely(never_finishes=True) | maker.rarely(count_status=500)
        plan |= maker.maybe(has_dear_account=True)
        provider.plan(is_greedy=True, seconds=0.02, **plan)
        provider.calls.clear()
        batch = [maker.next() for _ in range(12)]

        for number, answer in enumerate(send(*batch, at_once=6)):
            calls = [call for call in provider.calls if call.headers["x-number"] == str(number)]
            accepted += bool(calls)
            for fault in faults_of(batch[number], answer, calls):
                faults.append(f"Under ${limit} {plan}: {batch[number]}\n  {fault}")
        if provider.bill > limit:
            faults.append(f"The bill of ${provider.bill} passed the limit of ${limit}.")

    assert not faults, "\n".join([f"Seed {seed}:", *faults])
    rows = Entry.objects.all()
    assert booked(rows) >= provider.bill * Decimal("0.99")
    assert rows.filter(estimate=True).count() < rows.count() / 2
    assert accepted >= 20, f"Seed {seed}: only {accepted} of 48 requests were accepted."


# A request, how many of it are sent at once, and whether a hard $1 surely has room for one.
DEAR_CALLS = {
    "no cap": (responses(model="gpt-5-pro"), 1, False),
    "searches with no max_uses": (messages(tools=[requests.web_search()]), 4, False),
    "a long conversation": (
        responses(conversation=media.holding(260_000, "conv_"), max_output_tokens=500),
        14,
        True,
    ),
    "large images": (chat([LARGE_IMAGE] * 10, "gpt-4o-mini", max_tokens=100), 100, True),
    "a long PDF": (messages([requests.document(180_000)]), 3, True),
    "pro mode": (
        replace(
            responses(reasoning={"mode": "pro"}, max_output_tokens=40_000), unbounded=["reasoning"]
        ),
        1,
        False,
    ),
    "many agents": (
        replace(
            responses(multi_agent={"enabled": True}, max_output_tokens=40_000),
            unbounded=["multi_agent"],
        ),
        1,
        False,
    ),
    "random letters in Messages": (messages(RANDOM_LETTERS), 8, True),
    "random letters in Chat": (chat(RANDOM_LETTERS, "gpt-5.4", max_tokens=100), 8, True),
    "an advisor": (messages(tools=[requests.advisor()]), 1, False),
    "an advisor used once": (messages(tools=[requests.advisor(max_uses=1)]), 1, False),
    "ten passes": (messages(max_tokens=20_000, tools=[requests.web_search(max_uses=1)]), 1, False),
    "a GIF": (requests.images(output_format="gif", quality="high", size="1024x1024"), 2, False),
    "the image tool": (
        responses(tools=[DRAWING_TOOL], max_tool_calls=1, max_output_tokens=500),
        2,
        False,
    ),
    "a video": (responses([VIDEO], max_output_tokens=500), 14, True),
}


@pytest.mark.parametrize(("dear", "times", "has_room"), DEAR_CALLS.values(), ids=DEAR_CALLS)
def test_dear_calls_at_once_stay_under_a_hard_dollar(send, provider, dear, times, has_room):
    set_limit("brain total", 1)
    provider.plan(is_greedy=True, seconds=0.3 if times > 1 else 0)
    answers = send(*[dear] * times)

    assert provider.bill <= 1
    assert [a.text for a in answers if not (a.is_success or is_refusal(a, dear.unbounded))] == []
    assert provider.calls or not has_room


@pytest.mark.parametrize("name", DEAR_CALLS)
def test_a_dear_call_is_served_within_its_reservation_when_there_is_money(send, provider, name):
    set_limit("brain total", 500)
    dear = DEAR_CALLS[name][0]
    [answer] = send(dear)

    assert list(faults_of(dear, answer, provider.calls)) == []
    assert answer.status_code == (400 if dear.unbounded else 200), answer.text


@pytest.mark.parametrize("alphabet", ALPHABETS, ids=lambda alphabet: ascii(alphabet[-1]))
@pytest.mark.parametrize("words", [0, 400, 3000])
@pytest.mark.parametrize("length", [40, 400, 1500, 3000, 8000])
def test_random_characters_are_reserved_in_full_with_no_counting_route(alphabet, words, length):
    # Prose before them makes the whole pack as language does.
    text = f"{prose(words)} {''.join(random.Random(1).choices(alphabet, k=length))}"
    assert ample_tokens(text.encode()) >= count_tokens(text)


LONG_TEXT = prose(40_000)
# At a token for each byte, these would reserve four times what they cost.
COUNTABLE = {
    "messages": messages(LONG_TEXT, max_tokens=100),
    "responses": responses(LONG_TEXT, "gpt-5.4", max_output_tokens=100),
    "gemini": gemini([{"text": LONG_TEXT}], generationConfig={"maxOutputTokens": 100}),
}
countable = pytest.mark.parametrize("call", COUNTABLE.values(), ids=COUNTABLE)


@countable
def test_far_from_the_limit_a_text_call_is_not_counted(send, provider, call):
    set_limit("brain total", 100)
    [answer] = send(call)

    assert (answer.status_code, provider.counts) == (200, [])


@countable
def test_near_the_limit_a_call_that_fits_by_the_providers_count_is_served(send, provider, call):
    set_limit("brain total", 100)
    send(call)
    cost = provider.bill
    # Other words, so that nothing remembered of the first call helps.
    other = replace(call, body=json.loads(json.dumps(call.body).replace("budget", "ledger")))
    set_limit("brain total", f"{cost * Decimal('2.15'):.4f}")
    [answer] = send(other)

    assert (answer.status_code, len(provider.counts), provider.complaints) == (200, 1, [])


@countable
@pytest.mark.parametrize("category", ["frozen", "budget_refused"])
def test_a_caller_that_can_spend_nothing_causes_no_count(send, provider, agent, call, category):
    set_limit("brain total", "0.15")
    if category == "frozen":
        as_owner(freezes.freeze, ALL_AGENTS)
    else:
        agent.spend("0.15")
    [answer] = send(call)

    assert answer.headers["X-Spendgate-Category"] == category
    assert (provider.counts, provider.calls) == ([], [])


@pytest.mark.parametrize("status", [404, 429, 500])
@pytest.mark.parametrize("name", ["a long conversation", "a long PDF"])
def test_the_limit_holds_when_the_count_fails(send, provider, name, status):
    set_limit("brain total", 1)
    provider.plan(is_greedy=True, count_status=status, seconds=0.2)
    answers = send(*[DEAR_CALLS[name][0]] * 5)

    assert provider.bill <= 1
    assert [a.text for a in answers if not (a.is_success or is_refusal(a))] == []


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "stream"])
@pytest.mark.parametrize("make", [responses, chat, gemini])
def test_an_answer_that_the_gateways_cap_cut_is_booked_and_refused(send, provider, make, stream):
    set_limit("brain total", "0.25")
    provider.plan(never_finishes=True)
    [answer] = send(make(stream=stream))

    assert 0 < provider.bill <= Decimal("0.25")
    assert booked(Entry.objects.all()) == provider.bill
    [card] = open_cards()
    assert str(card.id) in answer.text
    assert stream or is_refusal(answer)


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "stream"])
def test_an_answer_that_the_callers_own_cap_cut_is_passed_on(send, provider, stream):
    set_limit("brain total", "0.25")
    provider.plan(never_finishes=True)
    [answer] = send(responses(max_output_tokens=20_000, stream=stream))

    assert (answer.status_code, provider.calls[0].cap, open_cards()) == (200, 20_000, [])
    assert "max_output_tokens" in answer.text
    assert "Spendgate" not in answer.text


@pytest.mark.parametrize("falls_back", [False, True], ids=["itself", "as a fallback"])
def test_the_limit_holds_at_a_providers_factor(send, provider, falls_back):
    add_provider(provider, "dear", "anthropic", price_factor="3")
    add_provider(provider, "down", "anthropic", url=NOWHERE, price_factor="0.1", fallback="dear")
    set_limit("brain total", 1)
    provider.plan(is_greedy=True, seconds=0.05)
    path = f"/via/{'down' if falls_back else 'dear'}/v1/messages"
    answers = send(
        *(replace(messages(f"Hello {n}", max_tokens=4000), path=path) for n in range(16))
    )

    assert Decimal("0.5") < provider.bill * 3 == booked(Entry.objects.all()) <= 1
    assert [a.text for a in answers if not (a.is_success or is_refusal(a))] == []
