import pytest

from hitl.channels.slack import listener
from tests.support.cast import set_limit
from tests.support.programs import eventually
from tests.support.receiver import deliver_all
from tests.support.slack import FakeSlack, link_slack


class Stepped(FakeSlack):
    """Deliveries go out only when a test says so."""

    def settle(self):
        """Returns the app's latest message."""
        deliver_all()
        return self.messages[-1] if self.messages else None

    def wait_for(self, text):
        return eventually(lambda: self.settle() and self.find(text))[-1]

    def told(self):
        """The next words that only one person is shown, with who that is."""
        return eventually(lambda: self.ephemerals).pop(0)


@pytest.fixture
def listening(monkeypatch, start_listener):
    """Starts a listener in this process. Call what it returns to stop it."""
    for name in ("TICK_SECONDS", "RETRY_SECONDS", "LONGEST_RETRY_SECONDS"):
        monkeypatch.setattr(listener, name, 0.03)
    # On a busy machine, a quick answer must not count as a late one.
    monkeypatch.setattr(listener, "ACKNOWLEDGE_SECONDS", 20)
    return lambda: start_listener(listener.SlackListener)


@pytest.fixture
def unheard(settings, clock, owner):
    with Stepped() as made:
        for name, value in made.settings.items():
            setattr(settings, name, value)
        link_slack(owner)
        yield made


@pytest.fixture
def slack(unheard, listening):
    listening()
    eventually(lambda: unheard.sockets)
    return unheard


@pytest.fixture
def card(slack, agent):
    """The brain's $20 for the day has run out."""
    set_limit("brain day", 20)
    agent.spend(20, role="writer")
    agent.ask()
    return slack.wait_for("ran out")
