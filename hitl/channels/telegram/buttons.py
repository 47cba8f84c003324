"""A button's data has room for 64 bytes, so it only points to an action kept with its delivery."""

import hashlib
import re

from pydantic_core import to_json
from telegram import InlineKeyboardButton, InlineKeyboardMarkup

from hitl.channels.telegram.messages import Action, Message
from hitl.models import Delivery
from hitl.outbox import deliveries

REPLY = "reply"
MAX_LABEL = 48


def keep(delivery: Delivery, message: Message) -> InlineKeyboardMarkup:
    """Store a message's actions before it is sent. Those of its earlier forms keep their sense."""
    actions = {_key(action): action for row in message.buttons for _, action in row}
    if message.on_reply:
        actions[REPLY] = message.on_reply
    if actions.keys() - delivery.actions.keys():
        deliveries.change(delivery, actions=delivery.actions | actions)
    return InlineKeyboardMarkup(
        [[_button(delivery, label, action) for label, action in row] for row in message.buttons]
    )


def find(data: object) -> tuple[Delivery, Action] | None:
    match = re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{16})", str(data))
    delivery = Delivery.objects.filter(id=match[1]).first() if match else None
    if match and delivery and match[2] in delivery.actions:
        return delivery, delivery.actions[match[2]]
    return None


def _button(delivery: Delivery, label: str, action: Action) -> InlineKeyboardButton:
    label = label if len(label) <= MAX_LABEL else f"{label[: MAX_LABEL - 1]}…"
    return InlineKeyboardButton(label, callback_data=f"{delivery.id}:{_key(action)}")


def _key(action: Action) -> str:
    return hashlib.sha256(to_json(action)).hexdigest()[:16]
