import pytest

from tests.support.browsing import client_of
from tests.support.receiver import deliver_all

USUAL = {"wish_telegram": "all", "wish_slack": "all", "wish_email": "all"}


@pytest.fixture
def choose(mailbox, clock):
    """Saves an owner's Notifications page, with an e-mail address of their own."""

    def choose(person, **fields):
        own = {"email": f"{person.name}@example.com", "digest_channel": "email"}
        return client_of(person).post("/settings/notifications", USUAL | own | fields)

    return choose


@pytest.fixture
def at(clock):
    """`at("10T08:00")` moves to that day of March and sends what is due."""

    def at(time):
        clock(f"2026-03-{time}Z")
        deliver_all()

    return at
