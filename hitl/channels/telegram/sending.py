"""Sends one delivery to its chat. A card is worded now, so that it is never stale on arrival."""

import asyncio
from typing import Any

from telegram import ForceReply, LinkPreviewOptions, MessageEntity, ReplyParameters
from telegram.constants import MessageLimit
from telegram.error import BadRequest, ChatMigrated, TelegramError

from budgets.store.transaction import read
from hitl.approvals import card_view
from hitl.channels.telegram import api, buttons, chats, floods, messages
from hitl.channels.telegram.messages import Message
from hitl.models import Delivery
from hitl.outbox import deliveries
from hitl.outbox.deliveries import SEND_SECONDS, Failure, State, Unreachable

Kind = Delivery.Kind

NOTHING_TO_EDIT = ("message is not modified", "message to edit not found", "can't be edited")
# These are about the chat, and would meet any message.
SHUT_OUT = ("chat not found", "not enough rights", "have no rights", "chat_write_forbidden")


def send(delivery: Delivery) -> State:
    token, chat = api.token(), delivery.outbox.chat
    if not (token and chat and chats.may_read(chat)):
        return State.DROPPED
    try:
        return _edit(token, delivery) if delivery.kind == Kind.EDIT else _send(token, delivery)
    except ChatMigrated as moved:
        chats.follow_upgrade(delivery.outbox, moved.new_chat_id)
        return State.DROPPED if delivery.kind == Kind.EDIT else State.WAITING
    except TimeoutError:
        raise Unreachable("Telegram did not answer in time.") from None
    except TelegramError as error:
        if _says(error, NOTHING_TO_EDIT):
            return State.SENT
        if isinstance(error, BadRequest) and not _says(error, SHUT_OUT):
            raise Failure(api.explain(error, token)) from None
        raise Unreachable(api.explain(error, token), api.seconds_asked(error)) from None


def _send(token: str, delivery: Delivery) -> State:
    if delivery.card and not delivery.card.state.is_pending:
        return State.DROPPED
    if delivery.kind == Kind.CARD and floods.fold_card(delivery):
        return State.FOLDED
    if delivery.kind == Kind.WARNING and not floods.gather_warnings(delivery):
        return State.WAITING
    message = _message_of(delivery)
    if delivery.kind == Kind.SUMMARY and not message.buttons:
        return State.DROPPED
    fields = _fields(delivery, message) | {"disable_notification": message.is_silent}
    if message.on_reply and not message.buttons:
        fields["reply_markup"] = ForceReply(selective=True, input_field_placeholder="Amount")
    if message.reply_to:
        reply = ReplyParameters(message.reply_to, allow_sending_without_reply=True)
        fields["reply_parameters"] = reply
    delivery.message_id = asyncio.run(_call(token, "send_message", fields)).message_id
    return State.SENT


def _edit(token: str, edit: Delivery) -> State:
    original = Delivery.objects.filter(id=edit.body["of"]).first()
    message_id = edit.body.get("message_id") or (original and original.message_id)
    if not (original and message_id):
        return State.DROPPED
    shown = original.body.get("limit")
    message = Message(**edit.body["message"]) if "message" in edit.body else _as_it_stands(original)
    if shown is not None and shown == original.body["limit"]:
        return State.DROPPED
    asyncio.run(
        _call(token, "edit_message_text", _fields(original, message, message_id=message_id))
    )
    deliveries.change(original, body=original.body)
    return State.SENT


def _message_of(delivery: Delivery) -> Message:
    match delivery.kind:
        case Kind.MESSAGE:
            return Message(**delivery.body)
        case Kind.TEST:
            return Message("This is a test from Spendgate. Cards will arrive here.")
        case Kind.WARNING:
            return messages.warnings(read(), delivery.body["all"])
    message = _as_it_stands(delivery)
    deliveries.change(delivery, body=delivery.body)
    return message


def _as_it_stands(delivery: Delivery) -> Message:
    """A card or a summary. The limit that a waiting card shows is noted in the delivery's body."""
    if delivery.card is None:
        return messages.summary(floods.unsent_cards(delivery.outbox))
    tx = read()
    [view] = card_view.present(tx, [delivery.card])
    delivery.body["limit"] = view.balance and view.balance.effective
    return messages.card(tx, view)


def _fields(delivery: Delivery, message: Message, **more: Any) -> dict[str, Any]:
    # Telegram counts in UTF-16 code units.
    units = message.text.encode("utf-16-le")[: 2 * MessageLimit.MAX_TEXT_LENGTH]
    text = units.decode("utf-16-le", "ignore")
    title, _, rest = text.partition("\n")
    bold = MessageEntity(MessageEntity.BOLD, 0, len(title.encode("utf-16-le")) // 2)
    keyboard = buttons.keep(delivery, message)
    return {
        "chat_id": delivery.outbox.chat,
        "text": text,
        "entities": [bold] if rest else None,
        "reply_markup": keyboard if message.buttons or more else None,
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
        **more,
    }


async def _call(token: str, method: str, fields: dict[str, Any]) -> Any:
    async with asyncio.timeout(SEND_SECONDS), api.connect(token) as bot:
        return await getattr(bot, method)(**fields)


def _says(error: TelegramError, phrases: tuple[str, ...]) -> bool:
    return any(phrase in error.message.lower() for phrase in phrases)
