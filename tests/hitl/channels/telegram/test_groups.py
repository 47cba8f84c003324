"""Forums' topics, and prompts in a group."""

import pytest

from hitl.outbox import health
from tests.support.cast import budget, set_limit
from tests.support.telegram import GROUP_ID

CARDS, OTHER = 7, 8


@pytest.fixture
def forum(telegram, settings):
    settings.TELEGRAM_HITL_CHAT_ID, settings.TELEGRAM_HITL_TOPIC_ID = GROUP_ID, CARDS
    telegram.topics = {CARDS, OTHER}
    set_limit("brain day", 10)
    return telegram


def write_in(forum, topic, text):
    return forum.write(text, chat=GROUP_ID, message_thread_id=topic, is_topic_message=True)


def topic_of(message):
    return int(message.fields["message_thread_id"])


def test_cards_go_to_their_topic_and_responses_to_where_the_owner_acted(forum, agent):
    agent.ask(11)
    assert topic_of(forum.settle()) == CARDS
    helped = write_in(forum, OTHER, "/help")
    assert (topic_of(helped), helped.text.endswith(f"topic's id is {OTHER}.")) == (OTHER, True)
    forum.tap(write_in(forum, OTHER, "/raise"), "0%")
    assert topic_of(forum.settle()) == OTHER


def test_a_direct_chat_gets_no_topic(forum):
    assert "message_thread_id" not in forum.write("/help").fields


def test_a_closed_general_topic_is_explained(forum, agent, settings):
    settings.TELEGRAM_HITL_TOPIC_ID = None
    agent.ask(11)
    assert forum.settle() is None
    assert "TELEGRAM_HITL_TOPIC_ID" in health.problems()[0]


def test_a_prompt_is_selective_only_when_it_replies_to_someone(telegram):
    set_limit("brain day", 10)
    typed = telegram.write("/raise brain day", chat=GROUP_ID)
    assert typed.markup["selective"]
    assert "reply_parameters" in typed.fields
    telegram.tap(telegram.write("/raise", chat=GROUP_ID), "0%")
    tapped = telegram.settle()
    assert (tapped.markup["force_reply"], tapped.markup["selective"]) == (True, False)
    telegram.reply(tapped, "15")
    assert budget("brain day")["limit"] == "15.00"
