import threading

import pytest

from spendgate.settings import mail
from tests.support.mailbox import Mailbox


@pytest.fixture
def mailbox(settings):
    """The mail server of the tests' own process."""
    with Mailbox() as made:
        settings.EMAIL_SERVER, settings.SPENDGATE_URL = mail.server(made.url), "http://testserver"
        yield made


@pytest.fixture
def start_listener(database):
    """Starts a chat's listener in this process. Call what it returns to stop it."""
    stops = []

    def start(listener_class):
        stopping = threading.Event()
        thread = threading.Thread(target=listener_class(stopping).run)
        thread.start()
        stops.append(lambda: (stopping.set(), thread.join()))
        return stops[-1]

    yield start
    for stop in stops:
        stop()
