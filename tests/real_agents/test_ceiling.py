"""Claude Code and Codex under a limit, with no rates set and nothing but their usual set-up."""

import re
from decimal import Decimal

import pytest

from budgets.models import Turn
from tests.client.rows import dollars
from tests.real_agents.cards import first_card
from tests.real_agents.terminal import CLAUDE, CODEX, NOTES
from tests.support.cast import Agent, link, open_cards, set_limit
from tests.support.counting_provider import DONE
from tests.support.counting_provider.models import LONGEST_ANSWER
from tests.support.programs import eventually

ENDLESS = NOTES


@pytest.fixture(autouse=True)
def connected(terminal, server, agent):
    terminal.connect_to_gateway(server, agent.token)


def booked():
    return sum(map(Decimal, dollars()))


def reserved_over_counted(provider):
    """For each call, the input that was reserved as a multiple of what the provider counted."""
    return [
        (turn.reserve["tokens"] / 1000 - (call.cap or LONGEST_ANSWER)) / call.tokens.input
        for turn, call in zip(Turn.objects.order_by("at"), provider.calls, strict=True)
    ]


def test_far_from_the_limit_nothing_is_counted_and_the_ledger_agrees_with_the_bill(
    terminal, provider, program
):
    set_limit("brain day", 500)
    provider.plan(steps=8)
    session = terminal.run(program)

    assert DONE in session.stdout, session.stderr
    assert booked() == pytest.approx(provider.bill, rel=Decimal("0.01"))
    if program is CLAUDE:
        assert float(booked()) == pytest.approx(session.result["total_cost_usd"], rel=0.01)
    assert min(reserved_over_counted(provider)) >= 1
    assert provider.counts == []


@pytest.mark.parametrize(
    ("program", "limit", "share"),
    [(CLAUDE, 1, "0.6"), (CLAUDE, 5, "0.75"), (CODEX, 1, "0.42"), (CODEX, 5, "0.675")],
    ids=["claude-1", "claude-5", "codex-1", "codex-5"],
)
def test_most_of_a_hard_limit_can_be_spent_and_then_the_refusal_is_a_sentence_with_a_link(
    terminal, provider, server, program, limit, share
):
    set_limit("brain day", limit)
    provider.plan(steps=ENDLESS)
    session = terminal.run(program)

    # docs/coding-agents.md quotes these figures.
    print(f"{program[0]}: ${provider.bill:.2f} of ${limit} in {len(provider.calls)} calls")
    assert limit * Decimal(share) <= provider.bill <= limit
    [card] = open_cards()
    shown = session.result["result"] if program is CLAUDE else session.stderr.split("ERROR:")[-1]
    assert "{" not in shown
    assert re.search(rf"Spendgate: .* http://\S+{card.id}", shown)
    assert "/compact" not in shown
    reserved = reserved_over_counted(provider)
    assert min(reserved) >= 1
    assert reserved[-1] <= 1.15


@pytest.mark.parametrize(
    ("program", "spent_before", "share"),
    [(CLAUDE, "16.7", "0.95"), (CODEX, "13.2", "0.88")],
    ids=["claude", "codex"],
)
def test_nearly_all_of_a_larger_limit_can_be_spent_with_a_long_conversation(
    terminal, provider, agent, program, spent_before, share
):
    """So much is spent before that the money runs out as the conversation passes 150,000 tokens."""
    set_limit("brain day", 20)
    agent.spend(spent_before)
    provider.plan(steps=ENDLESS)
    terminal.run(program)

    spent, context = Decimal(spent_before) + provider.bill, provider.calls[-1].tokens.input
    print(f"{program[0]}: ${spent:.2f} of $20 with {context} tokens of context")
    assert 20 * Decimal(share) <= spent <= 20
    assert context >= 150_000


def test_claude_code_searches_the_web_under_a_hard_limit(terminal, provider):
    set_limit("brain day", 5)
    provider.plan(steps=0, searches=True)
    session = terminal.run([*CLAUDE, "WebSearch"])

    assert (DONE in session.stdout, open_cards()) == (True, [])
    _, search, _ = provider.calls
    assert [tool["name"] for tool in search.body["tools"]] == ["web_search"]
    assert booked() == provider.bill


def test_a_hard_limit_holds_when_claude_codes_search_does_all_that_it_may(terminal, provider):
    set_limit("brain day", 8)
    provider.plan(steps=0, searches=True, is_greedy=True)
    terminal.run([*CLAUDE, "WebSearch"])

    assert provider.calls[1].body["tools"][0]["name"] == "web_search"
    assert booked() == provider.bill <= 8


def test_a_refused_compact_says_to_ask_again_and_works_after_a_raise(terminal, provider):
    session_id = terminal.run(CLAUDE).result["session_id"]
    compact = ["claude", "-p", "/compact", "--resume", session_id, "--output-format", "json"]
    set_limit("brain day", "0.1")
    assert re.search(r"Spendgate: .*/compact", terminal.run(compact).result["result"])

    calls = len(provider.calls)
    set_limit("brain day", 5)
    assert "Error" not in terminal.run(compact).result["result"]
    assert len(provider.calls) > calls


@pytest.mark.parametrize("limit", [1, 5])
def test_a_hard_limit_holds_when_the_cache_misses_and_the_model_writes_up_to_its_cap(
    terminal, provider, program, limit
):
    set_limit("brain day", limit)
    provider.plan(steps=ENDLESS, misses_cache=True, writes_up_to_cap=True)
    terminal.run(program)

    assert 0 < provider.bill <= limit
    assert booked() == pytest.approx(provider.bill, rel=Decimal("0.01"))


@pytest.mark.parametrize(("limit", "ceiling"), [(5, "hard"), (2, "soft")])
def test_four_sub_agents_run_at_once(terminal, provider, program, limit, ceiling):
    set_limit("brain day", limit, ceiling=ceiling)
    provider.plan(steps=0, sub_agents=4, sub_agent_steps=1, sub_agents_meet=4)
    session = terminal.start(program)
    try:
        eventually(lambda: provider.most_sub_agents_at_once == 4, 60)
    finally:
        provider.release()

    assert DONE in session.finish().stdout, session.stderr
    assert (sum(call.is_sub_agent for call in provider.calls), open_cards()) == (8, [])


def test_sub_agents_that_do_not_fit_together_take_turns_and_nobody_is_asked(terminal, provider):
    set_limit("brain day", "0.6")
    provider.plan(steps=0, sub_agents=4, sub_agent_steps=0, seconds=0.3)
    session = terminal.run(CLAUDE)

    assert session.result["subagent_stats"]["completed"] == 4
    assert (provider.most_sub_agents_at_once < 4, open_cards()) == (True, [])


def test_a_program_that_leaves_in_mid_stream_is_charged_as_for_a_cached_call(
    terminal, provider, program
):
    provider.plan(steps=ENDLESS, stalls_after=3)
    session = terminal.start(program)
    eventually(lambda: len(provider.calls) == 4, 60)
    session.kill()

    eventually(lambda: len(dollars()) == 4)
    left = provider.calls[-1]
    assert left.cost / 3 < Decimal(dollars()[-1]) < left.cost * 2


def test_codex_is_metered_when_only_its_base_url_is_changed(terminal, provider, server, agent):
    """Its built-in provider tries a WebSocket first."""
    config = f'openai_base_url = "{server.url}/openai/v1"'
    (terminal.home / ".codex" / "config.toml").write_text(config)
    provider.plan(steps=1)
    session = terminal.run(CODEX, CODEX_API_KEY=agent.token)

    assert (DONE in session.stdout, "Reconnecting" in session.stderr) == (True, False)
    assert booked() == provider.bill


def test_a_program_waits_at_its_limit_and_finishes_after_one_tap(
    terminal, provider, program, server, telegram, owner
):
    link(owner)
    set_limit("brain day", 1)
    terminal.connect_to_gateway(server, Agent("patient", wait_seconds=540).token)
    provider.plan(steps=26 if program is CLAUDE else 12)
    session = terminal.start(program)

    card = first_card(telegram)
    assert session.popen.poll() is None
    eventually(lambda: "waiting for an owner" in terminal.run(["spendgate-statusline"]).stdout)
    telegram.tap(card, "×2")

    assert DONE in session.finish().stdout, session.stderr
    assert len(provider.calls) == (27 if program is CLAUDE else 13)
