import pytest

from hitl.channels.telegram import poller
from tests.support.cast import link, set_limit
from tests.support.programs import eventually
from tests.support.receiver import deliver_all
from tests.support.telegram import FakeTelegram


class Stepped(FakeTelegram):
    """Deliveries go out only when a test says so, or after what a person has done."""

    def settle(self):
        eventually(lambda: not self.updates)
        deliver_all()
        return self.messages[-1] if self.messages else None

    def tap(self, *arguments, **options):
        answer = super().tap(*arguments, **options)
        self.settle()
        return answer

    def write(self, *arguments, **options):
        """Returns the bot's latest message."""
        super().write(*arguments, **options)
        return self.settle()


@pytest.fixture
def polling(monkeypatch, start_listener):
    """Starts a poller in this process. Call what it returns to stop it."""
    for name in ("TICK_SECONDS", "RETRY_SECONDS", "BAD_TOKEN_SECONDS"):
        monkeypatch.setattr(poller, name, 0.03)
    return lambda: start_listener(poller.Poller)


@pytest.fixture
def unpolled(settings, clock, owner):
    with Stepped() as made:
        settings.TELEGRAM_API_URL, settings.TELEGRAM_BOT_TOKEN = made.url, made.token
        link(owner)
        yield made


@pytest.fixture
def telegram(unpolled, polling):
    polling()
    eventually(lambda: unpolled.called("getUpdates"))
    return unpolled


@pytest.fixture
def card(telegram, agent):
    """The brain's $20 for the day has run out, on Monday."""
    set_limit("brain day", 20)
    agent.spend(20, role="writer")
    telegram.settle()
    agent.ask()
    return telegram.settle()
