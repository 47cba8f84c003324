"""A button carries only a short pointer. Its action is stored with the delivery that shows it."""

import hashlib
import re

from pydantic_core import to_json

from hitl.messages.message import Action, Message
from hitl.models import Delivery
from hitl.outbox import deliveries

# The key of the action that takes a typed amount.
REPLY = "reply"


def store_actions(delivery: Delivery, message: Message) -> None:
    """Call it before sending. The buttons of the message's earlier forms keep working."""
    actions = {_key(action): action for row in message.buttons for _, action in row}
    if message.on_reply:
        actions[REPLY] = message.on_reply
    if actions.keys() - delivery.actions.keys():
        deliveries.change(delivery, actions=delivery.actions | actions)


def pointer(delivery: Delivery, action: Action) -> str:
    """It fits the 64 bytes that Telegram allows."""
    return f"{delivery.id}:{_key(action)}"


def find(data: object) -> tuple[Delivery, Action] | None:
    match = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{16})", str(data))
    delivery = Delivery.objects.filter(id=match[1]).first() if match else None
    if match and delivery and match[2] in delivery.actions:
        return delivery, delivery.actions[match[2]]
    return None


def _key(action: Action) -> str:
    return hashlib.sha256(to_json(action)).hexdigest()[:16]
