"""One server, four providers, three official SDKs, and one limit over them all."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import anthropic
import openai
import pytest
from google import genai

from budgets.models import Entry
from budgets.rules.amounts import to_amount
from tests.spendgate.gateway.calls import HELLO
from tests.spendgate.gateway.scripted import ScriptedProvider, whole
from tests.support.cast import budget, open_cards, raise_to, set_limit
from tests.support.named_providers import add_provider
from tests.support.providers import Provider

# What 10,000 tokens in and 1,000 out cost at each provider's published prices.
PRICE_OF_A_CALL = {
    "openai": "0.0021",  # gpt-4o-mini: $0.15 and $0.60 a million
    "claude": "0.015",  # claude-haiku-4-5: $1 and $5
    "groq": "0.00669",  # llama-3.3-70b-versatile: $0.59 and $0.79
    "gemini": "0.0055",  # gemini-2.5-flash: $0.30 and $2.50
}
ONE_ROUND = "0.02929"
GEMINI_ANSWER = {
    "candidates": [{"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"}],
    "usageMetadata": {"promptTokenCount": 10_000, "candidatesTokenCount": 1000},
    "modelVersion": "gemini-2.5-flash",
}


@pytest.fixture
def fakes(provider):
    """The first is set by the server's environment, and an owner adds the others by name."""
    with Provider() as claude, Provider() as groq, ScriptedProvider() as gemini:
        for fake in (provider, claude, groq):
            fake.plan(input_tokens=10_000, output_tokens=1000)
        gemini.will_answer(whole(GEMINI_ANSWER))
        yield {"openai": provider, "claude": claude, "groq": groq, "gemini": gemini}


@pytest.fixture
def call_all(server, agent, fakes):
    """Calls the four at once, and returns the status that each SDK saw."""
    add_provider(fakes["claude"], "claude", "anthropic")
    add_provider(fakes["groq"], "groq", prices="groq")
    add_provider(fakes["gemini"], "gemini", "gemini", key="made-up-gemini-key")
    url, key, asked = server.url, agent.token, {"messages": HELLO, "max_tokens": 1000}
    options = {"base_url": f"{url}/via/gemini", "client_args": {"trust_env": False}}
    with ExitStack() as stack:
        gpt, groq, claude, gemini, pool = map(
            stack.enter_context,
            (
                openai.OpenAI(base_url=f"{url}/openai/v1", api_key=key),
                openai.OpenAI(base_url=f"{url}/via/groq/v1", api_key=key),
                anthropic.Anthropic(base_url=f"{url}/via/claude", api_key=key),
                genai.Client(api_key=key, vertexai=False, http_options=options),
                ThreadPoolExecutor(),
            ),
        )
        calls = (
            lambda: gpt.chat.completions.create(model="gpt-4o-mini", **asked),
            lambda: claude.messages.create(model="claude-haiku-4-5", **asked),
            lambda: groq.chat.completions.create(model="llama-3.3-70b-versatile", **asked),
            lambda: gemini.models.generate_content(model="gemini-2.5-flash", contents="Hello"),
        )
        yield lambda: list(pool.map(status_of, calls))


def status_of(call):
    try:
        call()
    except (openai.APIStatusError, anthropic.APIStatusError) as error:
        return error.status_code
    except genai.errors.APIError as error:
        return error.code
    return 200


def test_four_providers_are_metered_side_by_side_and_stopped_by_one_limit(call_all, fakes):
    set_limit("brain day", 1)
    assert call_all() == [200] * 4
    booked = {row.provider: (row.usd, row.estimate) for row in Entry.objects.all()}
    assert booked == {name: (to_amount(usd), False) for name, usd in PRICE_OF_A_CALL.items()}
    assert budget("brain day")["spent"] == ONE_ROUND

    # No provider alone has spent this much.
    set_limit("brain day", ONE_ROUND)
    assert call_all() == [402] * 4
    assert [len(fake.calls) for fake in fakes.values()] == [1] * 4
    assert len(open_cards()) == 1

    raise_to("brain day", 1)
    assert call_all() == [200] * 4
    assert Counter(row.provider for row in Entry.objects.all()) == dict.fromkeys(fakes, 2)
