"""The real server, with its worker and poller, against the fake Telegram."""

import pytest

from tests.support.cast import budget, set_limit
from tests.support.programs import eventually
from tests.support.telegram import TOKEN, FakeTelegram, link


@pytest.fixture(scope="module")
def shared_telegram():
    with FakeTelegram() as made:
        yield made


@pytest.fixture(scope="module")
def server_settings(shared_telegram):
    return shared_telegram.settings


@pytest.fixture
def telegram(shared_telegram, server, owner):
    shared_telegram.reset()
    link(owner)
    yield shared_telegram
    assert TOKEN not in server.output


def test_a_refusal_becomes_a_card_whose_tap_lets_the_next_turn_in(telegram, api, agent):
    set_limit("brain day", 20)
    agent.spend(20)
    assert api.post("/turns", json={}).status_code == 402
    card = telegram.wait_for("ran out")
    assert telegram.tap(card, "×2") == "Raised from $20.00 to $40.00."
    assert api.post("/turns", json={}).status_code == 201
    eventually(lambda: "Decided by owner on Telegram" in card.text and not card.labels)


def test_a_reply_to_a_card_sets_the_limit(telegram, api):
    set_limit("role day", 0)
    assert api.post("/turns", json={}).status_code == 402
    telegram.reply(telegram.wait_for("ran out"), "$7,50")
    telegram.tap(telegram.wait_for("Are you sure?"), "Yes")
    assert budget("role agent day")["limit"] == "7.50"
