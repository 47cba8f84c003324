import pytest
from django.core.exceptions import ImproperlyConfigured

from spendgate.settings import mail


@pytest.mark.parametrize(
    ("address", "port", "use_tls", "use_ssl"),
    [
        ("smtp://127.0.0.1:2525", 2525, False, False),
        ("smtp://user:secret@localhost/", 25, False, False),
        ("smtp://user:secret@mail.example.com:587", 587, True, False),
        ("smtp+tls://mail.example.com", 587, True, False),
        ("smtps://user:secret@mail.example.com", 465, False, True),
    ],
)
def test_the_address_says_how_to_connect(address, port, use_tls, use_ssl):
    server = mail.server(address)
    assert (server["port"], server["use_tls"], server["use_ssl"]) == (port, use_tls, use_ssl)


def test_a_name_and_a_password_may_hold_any_character():
    server = mail.server("smtps://me@example.com:p%2Fss@word@mail.example.com")
    assert (server["username"], server["password"]) == ("me@example.com", "p/ss@word")


@pytest.mark.parametrize(
    "address", ["mail.example.com", "http://host", "smtp://host:x", "smtp://u:se/cret@host"]
)
def test_a_wrong_address_is_explained_and_not_quoted(address):
    with pytest.raises(ImproperlyConfigured, match="EMAIL_URL must be like") as error:
        mail.server(address)
    assert "cret" not in str(error.value)


@pytest.mark.parametrize("sender", ["Spendgate", "a@b\nBcc: c@d", "a@b, c@d"])
def test_a_wrong_sender_is_explained(sender):
    with pytest.raises(ImproperlyConfigured, match="EMAIL_FROM"):
        mail.sender(sender)
