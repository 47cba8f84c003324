"""The settings on the Connect page, copied as they stand, for providers added by name."""

import html
import re

import pytest

from budgets.models import Entry
from tests.real_agents.terminal import CLAUDE
from tests.spendgate.dashboard.reading import text_of
from tests.support.browsing import client_of
from tests.support.counting_provider import DONE
from tests.support.named_providers import add_provider


@pytest.fixture(scope="module")
def server_settings():
    return {}


def test_both_programs_work_with_what_the_page_gives(
    terminal, program, server, provider, owner, settings
):
    add_provider(provider, "work", "anthropic")
    add_provider(provider, "acme")
    provider.plan(steps=1)
    settings.SPENDGATE_URL, web = server.url, client_of(owner)
    page = web.post("/connect", {"name": "coder"}).text
    texts = [html.unescape(text) for text in re.findall(r"<code>([^<]*)</code></pre>", page)]

    def copied(part):
        return next(text for text in texts if part in text)

    (terminal.home / ".claude" / "settings.json").write_text(copied("ANTHROPIC_AUTH_TOKEN"))
    (terminal.home / ".codex" / "config.toml").write_text(copied("model_provider"))
    session = terminal.run(program, SPENDGATE_KEY=copied("sg_"))

    assert DONE in session.stdout, session.stderr
    name = "work" if program is CLAUDE else "acme"
    assert set(Entry.objects.values_list("role", "provider")) == {("coder", name)}
    assert "The agent is connected" in text_of(web.get("/connect/first-call?key=coder"))
