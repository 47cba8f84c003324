import pytest
from django.test import Client

from hitl.accounts import invites
from hitl.models import Person
from tests.spendgate.dashboard.reading import text_of
from tests.support.cast import PASSWORD

pytestmark = pytest.mark.usefixtures("quick_hashing")


def attempt(client, password=PASSWORD, name="owner", path="/sign-in", **extra):
    return client.post(path, {"username": name, "password": password}, **extra)


def guess(client):
    return [attempt(client, "a wrong guess").status_code for _ in range(5)]


def test_signing_in_leads_back_to_the_page_that_asked(client, owner):
    path = client.get("/runs?state=paused").url
    assert attempt(client, name=" Owner ", path=path).url == "/runs?state=paused"
    assert client.get("/runs").status_code == 200


@pytest.mark.parametrize("target", ["https://example.com/", "//example.com", "/\\example.com", "x"])
def test_signing_in_never_leads_to_another_site(client, owner, target):
    assert attempt(client, path=f"/sign-in?next={target}").url == "/"


def test_signing_out_ends_the_session(web):
    web.post("/sign-out")
    assert web.get("/").status_code == 302


def test_five_wrong_passwords_lock_for_five_minutes_however_many_follow(client, owner, clock):
    assert guess(client) == [200, 200, 200, 200, 429]
    clock("2026-03-09T12:04Z")
    assert guess(client) == [429] * 5
    assert "Wait 5 minutes" in text_of(attempt(client))
    clock("2026-03-09T12:05:01Z")
    assert attempt(client).status_code == 302


def test_an_outsider_locks_out_neither_a_known_browser_nor_another_address(client, owner):
    attempt(client)
    client.post("/sign-out")
    assert guess(Client())[-1] == 429
    assert attempt(client).status_code == 302
    assert attempt(Client(), REMOTE_ADDR="192.0.2.1").status_code == 302
    assert attempt(Client()).status_code == 429


def test_a_known_browser_is_throttled_too(client, owner):
    attempt(client)
    client.post("/sign-out")
    assert guess(client)[-1] == 429


def test_the_setup_link_creates_the_primary_owner_once(client, database):
    link, spare = (f"/setup/{invites.issue('setup')}" for _ in range(2))
    assert client.post(link, {"name": "owner", "password": PASSWORD}).url == "/"
    assert Person.objects.get().is_primary
    assert client.get("/").status_code == 200
    for used in (link, spare):
        assert Client().post(used, {"name": "other", "password": PASSWORD}).status_code == 404


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        ("viewer", "short", "too short"),
        ("viewer", "password123", "too common"),
        ("OWNER", PASSWORD, "already here"),
        ("a\tb", PASSWORD, "control character"),
    ],
)
def test_a_refused_name_or_password_keeps_the_link_working(client, owner, name, password, cause):
    link = f"/invite/{invites.issue('viewer', owner)}"
    assert cause in text_of(client.post(link, {"name": name, "password": password}))
    assert client.post(link, {"name": "viewer", "password": PASSWORD}).url == "/"
    assert not Person.objects.get(name="viewer").is_owner


def test_a_link_works_only_for_its_purpose_and_lifetime(client, owner, clock):
    token = invites.issue("owner", owner)
    assert client.get(f"/password/{token}").status_code == 404
    assert client.get(f"/invite/{invites.issue('telegram', owner)}").status_code == 404
    clock("2026-03-16T12:00Z")
    assert "has expired" in text_of(client.get(f"/invite/{token}"))
