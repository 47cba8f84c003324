"""Messages and the amount's dialog in Slack's blocks.

Every text is of a plain kind, so a caller's name can never be a mention or a link.
"""

import html
from typing import Any

from hitl.interactions import buttons
from hitl.messages.message import Message, shortened
from hitl.models import Delivery

Block = dict[str, Any]

MAX_TEXT = 3000
MAX_LABEL = 75
MAX_AMOUNT = 64
# The ids of the button that opens the dialog, and of the dialog's one field.
ASK_AMOUNT, AMOUNT = "ask_amount", "amount"


def fields(delivery: Delivery, message: Message) -> dict[str, Any]:
    """The arguments that posting and updating share. It stores the buttons' actions."""
    buttons.store_actions(delivery, message)
    heading, _, rest = message.text.partition("\n")
    blocks = [_heading(heading, message.link), _section(rest)] if rest else [_section(heading)]
    rows = [
        [_button(label, buttons.pointer(delivery, action)) for label, action in row]
        for row in message.buttons
    ]
    if message.on_reply:
        rows = rows or [[]]
        rows[0].append(_button("Type an amount…", str(delivery.id)) | {"action_id": ASK_AMOUNT})
    blocks += [{"type": "actions", "elements": row} for row in rows]
    return {"blocks": blocks, **plain(message.text)}


def plain(text: str) -> dict[str, Any]:
    """The arguments for a text with no markup. Beside blocks, notifications show it."""
    escaped = html.escape(shortened(text, MAX_TEXT), quote=False)
    return {"text": escaped, "mrkdwn": False, "parse": "none"}


def amount_dialog(delivery: Delivery, about: str) -> Block:
    field = {"type": "plain_text_input", "action_id": AMOUNT, "max_length": MAX_AMOUNT}
    return {
        "type": "modal",
        "private_metadata": str(delivery.id),
        "title": _text("Raise the limit"),
        "submit": _text("Raise"),
        "close": _text("Back"),
        "blocks": [
            _section(about),
            {
                "type": "input",
                "block_id": AMOUNT,
                "label": _text("New limit for this window"),
                "hint": _text("Such as 75, 75.50 or 2k, or +10 to add ten."),
                "element": field | {"focus_on_load": True},
            },
        ],
    }


def _heading(text: str, link: str) -> Block:
    words = {"type": "link", "url": link} if link else {"type": "text"}
    bold = words | {"text": shortened(text, MAX_TEXT), "style": {"bold": True}}
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": [bold]}]}


def _section(text: str) -> Block:
    return {"type": "section", "text": _text(text)}


def _button(label: str, value: str) -> Block:
    return {"type": "button", "text": _text(label, MAX_LABEL), "action_id": value, "value": value}


def _text(text: str, most: int = MAX_TEXT) -> Block:
    return {"type": "plain_text", "text": shortened(text, most), "emoji": False}
