"""The fake provider judges the gateway, so it is first checked against the programs alone."""

import pytest

from tests.real_agents.terminal import CLAUDE
from tests.support.counting_provider import DONE
from tests.support.providers import ANTHROPIC_KEY


@pytest.fixture(autouse=True)
def without_a_gateway(terminal, provider):
    terminal.connect(provider.url, f"{provider.url}/v1", ANTHROPIC_KEY)


def test_a_conversation_grows_by_what_it_reads_and_its_past_is_cached(terminal, provider, program):
    provider.plan(steps=2, sub_agents=2, sub_agent_steps=1, sub_agents_meet=2)
    session = terminal.run(program)

    assert DONE in session.stdout, session.stderr
    assert sum(call.is_sub_agent for call in provider.calls) == 4
    before, last = (call.tokens for call in provider.calls[-2:])
    assert last.cache_read == pytest.approx(before.input, abs=20)
    assert 2000 < last.input - before.input < 2600
    if program is CLAUDE:
        assert session.result["total_cost_usd"] == pytest.approx(float(provider.bill))
