"""`spendgate-exec` around the real programs."""

import json
import shlex

import pytest

from tests.client.rows import rows
from tests.real_agents.terminal import CLAUDE, CODEX
from tests.support.counting_provider import DONE
from tests.support.providers import ANTHROPIC_KEY

EXEC = ["spendgate-exec", "--role", "a coder", "--run", "r1"]


@pytest.fixture(autouse=True)
def with_settings_that_lead_straight_to_the_provider(terminal, provider, server, agent):
    own = dict.fromkeys(["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"], ANTHROPIC_KEY)
    own |= {"ANTHROPIC_BASE_URL": provider.url}
    own |= {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: web", "ANTHROPIC_MODEL": "claude-sonnet-5-5"}
    (terminal.home / ".claude" / "settings.json").write_text(json.dumps({"env": own}))
    (terminal.home / ".codex" / "config.toml").write_text(f"""
        model_provider = "own"
        [model_providers.own]
        name = "Own"
        base_url = "{provider.url}/v1"
        env_key = "OWN_KEY"
    """)
    terminal.env |= {"SPENDGATE_URL": server.url, "SPENDGATE_KEY": agent.token}
    terminal.env["OWN_KEY"] = ANTHROPIC_KEY
    provider.plan(steps=1, sub_agents=1, sub_agent_steps=1)


def booked(unit):
    return sum(row.amounts.get(unit, 0) for row in rows())


def tokens_billed(provider):
    return sum(call.tokens.input + call.tokens.output for call in provider.calls)


def test_a_program_is_put_on_the_gateway_whatever_its_settings_say(
    terminal, provider, program, agent
):
    provider.plan(steps=1, command="ps -o args= --ppid $PPID --pid $PPID -ww")
    own_option = ["--settings", '{"env": {"ANTHROPIC_MODEL": "claude-opus-5-5"}}']
    if program is CODEX:
        own_option = ["-c", "model_provider=own"]
    session = terminal.run([*EXEC, "--gateway", "--", *program, *own_option])

    assert (DONE in session.stdout, "spendgate-exec:" in session.stderr) == (True, False)
    calls = [row for row in rows() if row.model]
    assert [(row.role, row.run) for row in calls] == [("a coder", "r1")] * 2
    assert booked("usd") / 10**9 == pytest.approx(float(provider.bill))
    assert calls[0].model == ("claude-opus-5-5" if program is CLAUDE else "gpt-6.3-astra")
    command_line = json.dumps(provider.calls[-1].body)
    assert "spendgate-exec-" in command_line or "spendgate_exec" in command_line
    assert agent.token not in command_line


def test_sub_agents_are_booked_and_a_resumed_session_is_not_booked_twice(terminal, provider):
    first = terminal.run([*EXEC, "--", *CLAUDE])
    terminal.run([*EXEC, "--", *CLAUDE, "--resume", first.result["session_id"]])

    assert (len(rows()), booked("tokens") / 1000) == (2, tokens_billed(provider))
    assert booked("usd") / 10**9 == pytest.approx(float(provider.bill))


def test_claude_code_whose_own_settings_lead_to_the_gateway_is_booked_once(
    terminal, provider, server, agent
):
    own = {"ANTHROPIC_BASE_URL": f"{server.url}/anthropic", "ANTHROPIC_AUTH_TOKEN": agent.token}
    (terminal.home / ".claude" / "settings.json").write_text(json.dumps({"env": own}))
    assert terminal.run([*EXEC, "--", *CLAUDE]).stderr == ""
    assert booked("usd") / 10**9 == pytest.approx(float(provider.bill))


def test_a_script_whose_claude_code_goes_round_the_gateway_is_still_booked(terminal, provider):
    session = terminal.run([*EXEC, "--gateway", "--", "sh", "-c", shlex.join(CLAUDE)])

    assert "went round the gateway" in session.stderr
    assert booked("usd") / 10**9 == pytest.approx(float(provider.bill))


def test_a_script_whose_codex_goes_round_the_gateway_is_booked_by_what_it_prints(
    terminal, provider
):
    provider.plan(steps=1)
    wrapped = [*EXEC, "--gateway", "--reserve", "0.5", "--", "sh", "-c"]
    session = terminal.run([*wrapped, shlex.join([*CODEX, "--json"])])

    assert "went round the gateway" in session.stderr
    assert (booked("usd") / 10**9, booked("tokens") / 1000) == (0.5, tokens_billed(provider))
    assert "saw no call" in terminal.run([*wrapped, shlex.join(CODEX)]).stderr
