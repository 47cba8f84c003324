from telegram import InlineKeyboardButton, InlineKeyboardMarkup

from hitl.interactions import buttons
from hitl.messages.message import Action, Message, shortened
from hitl.models import Delivery

MAX_LABEL = 48


def keep(delivery: Delivery, message: Message) -> InlineKeyboardMarkup:
    """Store a message's actions, and return the keyboard that points to them."""
    buttons.store_actions(delivery, message)

    def button(label: str, action: Action) -> InlineKeyboardButton:
        data = buttons.pointer(delivery, action)
        return InlineKeyboardButton(shortened(label, MAX_LABEL), callback_data=data)

    return InlineKeyboardMarkup([[button(*each) for each in row] for row in message.buttons])
