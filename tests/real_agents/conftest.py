"""The real Claude Code and Codex, a real server and a fake provider. Start these with `./run`."""

import os
import shutil

import pytest

from tests.real_agents.terminal import CLAUDE, CODEX, PROGRAMS, Terminal
from tests.support.counting_provider import CountingProvider
from tests.support.telegram import FakeTelegram


@pytest.fixture(scope="package", autouse=True)
def isolated_programs():
    """The programs call home when they can, so they start only where there is no way out."""
    if not os.environ.get("TEST_IN_NAMESPACE"):
        pytest.skip(
            "Real agents need a loopback-only namespace: use tests/real_agents/run on Linux"
        )
    if not (shutil.which("node") and (PROGRAMS / "claude").exists()):
        pytest.skip("Real agents are not installed: `make test` installs them if npm is there")


@pytest.fixture(scope="module")
def running_provider():
    with CountingProvider() as made:
        yield made


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    return running_provider


@pytest.fixture(scope="module")
def running_telegram():
    with FakeTelegram() as made:
        yield made


@pytest.fixture
def telegram(running_telegram, database):
    running_telegram.reset()
    return running_telegram


@pytest.fixture(scope="module")
def server_settings(running_provider, running_telegram):
    return running_provider.settings | running_telegram.settings


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path) as made:
        yield made


@pytest.fixture(params=[CLAUDE, CODEX], ids=["claude", "codex"])
def program(request):
    """The command that gives each of the two programs its task."""
    return request.param
