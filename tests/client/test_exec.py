import json
import os
import pty
import signal
import subprocess
from decimal import Decimal

import pytest

from spendgate_client import _claude_code
from tests.client.rows import dollars, rows, turns
from tests.support.cast import set_limit
from tests.support.programs import eventually

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
USAGE = {"input_tokens": 10, "cache_read_input_tokens": 900, "output_tokens": 90}


def result(usd, session="s1"):
    return {"type": "result", "session_id": session, "total_cost_usd": usd, "usage": USAGE}


@pytest.fixture
def execute(env):
    def run(*arguments, input=b""):
        command = ["spendgate-exec", *arguments]
        return subprocess.run(command, env=env, input=input, capture_output=True)

    return run


@pytest.fixture
def claude(execute):
    def run(*results, options=()):
        printed = "\n".join(map(json.dumps, results)).encode()
        done = execute(*options, "--", "cat", input=printed)
        assert (done.returncode, done.stdout) == (0, printed)
        return done

    return run


def test_a_command_is_a_turn_whose_streams_and_exit_code_pass_through(execute):
    data = bytes(range(256)) * 2000
    script = 'cat; echo "$1" >&2; exit 3'
    done = execute("--role=r", "--run=r1", "--", "sh", "-c", script, "sh", "--", input=data)
    assert (done.returncode, done.stdout == data, done.stderr) == (3, True, b"--\n")
    [row] = rows()
    assert (row.role, row.run, row.usd, list(row.units)) == ("r", "r1", 0, ["minutes"])


def test_a_refused_command_does_not_run_and_has_its_own_exit_code(execute):
    set_limit("brain day", 1)
    done = execute("--reserve", "$2", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (75, b"")
    assert done.stderr.startswith(b"spendgate-exec: Out of budget")


@pytest.mark.parametrize(
    ("arguments", "code", "says"),
    [
        (["--reserve", "lots", "--", "true"], 125, b"usd: must be a number"),
        (["--reserve", "1", "--", "no-such-command"], 127, b"Cannot run no-such-command"),
        (["--reserve", "1", "--", "/"], 126, b"Cannot run /"),
        (["--role", "r"], 2, b"give a command"),
    ],
)
def test_a_command_that_cannot_start_says_why_and_costs_nothing(execute, arguments, code, says):
    done = execute(*arguments)
    assert (done.returncode, says in done.stderr, b"Traceback" in done.stderr) == (
        code,
        True,
        False,
    )
    assert rows() == turns("open") == []


def test_output_streams_and_a_signal_ends_the_command_but_not_its_settlement(env):
    command = ["spendgate-exec", "--reserve", "0.5", "--", "sh", "-c", "echo begun; exec cat"]
    with subprocess.Popen(command, env=env, **PIPES) as process:
        assert process.stdout.readline() == b"begun\n"
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert (dollars(), rows()[0].estimate, "minutes" in rows()[0].units) == (["0.50"], True, True)


def test_ctrl_c_in_a_terminal_reaches_the_command_which_can_still_report(env):
    script = "trap 'echo \"$0\"; exit 1' INT; echo begun; read line"
    command = ["spendgate-exec", "--", "sh", "-c", script, json.dumps(result(0.3))]
    keyboard, terminal = pty.openpty()
    # Tests that were started in the background pass on that Ctrl-C is to be ignored.
    login = "import os, signal, sys; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    login += "os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen(["python", "-c", login, *command], env=env, stdin=terminal) as process:
        assert os.read(keyboard, 5) == b"begun"
        os.write(keyboard, b"\x03")
    os.close(keyboard)
    os.close(terminal)
    assert (process.returncode, dollars()) == (1, ["0.30"])


def test_it_ends_when_its_reader_leaves_or_the_command_leaves_a_process_behind(env):
    piped = subprocess.run("spendgate-exec yes | head -n 1", shell=True, env=env, **PIPES)
    assert (piped.stdout, piped.stderr) == (b"y\n", b"")
    command = ["spendgate-exec", "sh", "-c", "exec 3<&0; cat <&3 &"]
    with subprocess.Popen(command, env=env, **PIPES) as process:
        eventually(lambda: process.poll() == 0)
    assert len(turns("settled")) == 2


def test_a_running_total_is_booked_by_its_growth(claude):
    claude({"type": "system"}, result(0.30), result(0.50))
    claude(result(0.60))
    assert dollars() == ["0.30", "0.20", "0.10"]
    assert [row.units["tokens"] for row in rows()] == [1_000_000] * 3
    assert ["minutes" in row.units for row in rows()] == [True, False, True]


def test_a_session_that_had_no_total_of_tokens_books_the_share_that_is_new(claude):
    claude(result(0.30))
    for usd, tokens in ((0.40, 4000), (0.90, 4500), (0, 1)):
        claude(result(usd) | {"modelUsage": {"opus": {"inputTokens": tokens}}})
    assert [row.units.get("tokens", 0) // 1000 for row in rows()] == [1000, 1000, 500, 0]


def test_a_falling_figure_books_nothing_unless_it_is_said_to_be_per_call(claude):
    claude(result(0.50), result(0.10))
    claude(result(0.10), options=["--per-call"])
    assert dollars() == ["0.50", "0.00", "0.10"]


def test_subscription_use_is_reserved_and_counted_apart(claude):
    set_limit("brain day", 1)
    claude(result(40), options=["--subscription", "--reserve", "5"])
    assert (dollars(), dollars("usd_list")) == (["0.00"], ["40.00"])


def test_a_cost_that_makes_no_sense_is_replaced_by_the_reservation(claude):
    done = claude(result(-3), options=["--reserve", "0.5"])
    assert b"must not be negative" in done.stderr
    assert (dollars(), rows()[0].estimate) == (["0.50"], True)


@pytest.mark.parametrize(
    "printed",
    [
        json.dumps(result(0.3), indent=2),
        json.dumps([{"type": "system"}, result(0.3)]),
        f"A warning\r\n{json.dumps(result(0.3))}\r\n",
        json.dumps({"type": "user", "text": json.dumps(result(9))})
        + f"\n{json.dumps(result(0.3))}",
        f"{json.dumps(result(0.3))}\n" + "x" * (_claude_code.MAX_BYTES + 10),
    ],
    ids=["indented", "verbose", "among-text", "quoted-in-a-message", "before-a-flood"],
)
def test_a_result_is_found_however_it_is_printed(printed):
    results, data = _claude_code.Results(), printed.encode()
    size = len(data) // 7
    for start in range(0, len(data), size):
        results.feed(data[start : start + size])
    assert [cost["usd"] for cost in results.costs(per_call=False)] == [0.3]


CALLING = """
curl -sS --fail -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H "$ANTHROPIC_CUSTOM_HEADERS" \
  -d '{"model": "claude-haiku-4-5", "max_tokens": 100, "messages": []}' \
  "$ANTHROPIC_BASE_URL/v1/messages" && cat
"""


def test_a_command_on_the_gateway_is_counted_once_and_not_blocked_by_its_reservation(
    execute, env, provider
):
    set_limit("brain day", 1)
    env["ANTHROPIC_BASE_URL"] = f"{env['SPENDGATE_URL']}/anthropic"
    env["ANTHROPIC_API_KEY"] = env["SPENDGATE_KEY"]
    env["SPENDGATE_URL"] = env["SPENDGATE_URL"].replace("127.0.0.1", "localhost")
    printed = json.dumps(result(0.3)).encode()
    done = execute("--reserve=1", "--run=r1", "--", "sh", "-c", CALLING, input=printed)
    assert (done.returncode, done.stdout) == (0, printed)
    assert sum(map(Decimal, dollars())) == provider.bill > 0
    assert {row.run for row in rows()} == {"r1"}
    assert sorted(unit for row in rows() for unit in row.units) == ["minutes", "tokens"]


def test_claude_code_is_still_counted_when_only_openai_is_on_the_gateway(claude, env, provider):
    env["OPENAI_BASE_URL"] = f"{env['SPENDGATE_URL']}/openai/v1"
    env["ANTHROPIC_BASE_URL"] = f"{provider.url}/anthropic"
    claude(result(0.3))
    assert dollars() == ["0.30"]
