import pytest

from spendgate.settings import mail
from tests.support.mailbox import Mailbox


@pytest.fixture
def mailbox(settings):
    """The mail server of the tests' own process."""
    with Mailbox() as made:
        settings.EMAIL_SERVER, settings.SPENDGATE_URL = mail.server(made.url), "http://testserver"
        yield made
