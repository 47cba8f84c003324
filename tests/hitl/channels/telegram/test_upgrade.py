"""What the first release stored, and the buttons that it left in chats, keep working."""

import hashlib

from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from hitl.models import Outbox
from tests.support.cast import budget, open_cards, set_limit
from tests.support.programs import eventually
from tests.support.telegram import OWNER_ID, Sent

FIRST = ("hitl", "0001_initial")
OLD_MESSAGE = {"buttons": [], "on_reply": None, "reply_to": None, "is_silent": False}


def test_an_old_card_is_answered_and_a_waiting_message_is_sent(unpolled, polling, agent):
    set_limit("brain day", 20)
    agent.ask(21)
    [card] = open_cards()
    Outbox.objects.all().delete()
    key = hashlib.sha256(f'["answer","{card.id}","double"]'.encode()).hexdigest()[:16]
    try:
        call_command("migrate", *FIRST, verbosity=0)
        old = MigrationLoader(connection).project_state(FIRST).apps
        deliveries = old.get_model("hitl", "Outbox").objects.create(chat=OWNER_ID).delivery_set
        actions = {key: ["answer", card.id, "double"]}
        copy = deliveries.create(
            kind="card", card_id=card.id, state="sent", message_id=77, actions=actions
        )
        deliveries.create(kind="message", body={"text": "Left waiting.", **OLD_MESSAGE})
    finally:
        call_command("migrate", "hitl", verbosity=0)
    markup = {"inline_keyboard": [[{"text": "×2", "callback_data": f"{copy.id}:{key}"}]]}
    shown = Sent(OWNER_ID, 77, "Brain: daily budget ran out", markup, {})
    unpolled.messages.append(shown)
    polling()
    eventually(lambda: unpolled.called("getUpdates"))
    unpolled.tap(shown, "×2")
    assert budget("brain day")["limit"] == "40.00"
    assert "Decided by owner on Telegram" in shown.text
    assert [message.text for message in unpolled.messages[1:]] == ["Left waiting."]
