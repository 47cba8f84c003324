"""Acts on a tap or a message, once: its id is noted in the transaction that does the work."""

import re
from dataclasses import asdict, replace
from typing import NamedTuple

import telegram

from budgets.rules.errors import Rejected
from budgets.rules.names import MAX_NOTE, clean_note
from budgets.store.transaction import locked, read
from hitl.accounts import invites
from hitl.channels.telegram import accounts, actions, buttons, chats, commands
from hitl.channels.telegram.actions import Asker
from hitl.channels.telegram.commands import Order, Response
from hitl.channels.telegram.messages import Action, Message
from hitl.models import Bot, Delivery, Invite, Outbox

REMEMBERED = 500
NOT_AN_OWNER = "Only a linked owner can do that. Link your account in Settings on the dashboard."
ANONYMOUS = "I cannot tell who an anonymous admin is. Write as yourself."
NO_QUESTION = "To give an amount, reply to its card. /help shows the rest."


class Aside(NamedTuple):
    """What is said at once and never again: the answer to a tap, or a word to a stranger."""

    text: str
    is_refusal: bool = False


def handle(update: telegram.Update, me: telegram.User) -> Aside | None:
    if update.callback_query:
        return _on_tap(update.update_id, update.callback_query)
    message = update.message
    if message and message.text and message.from_user and not message.forward_origin:
        return _on_text(update.update_id, message, message.from_user, me)
    return None


def _is_new(update_id: int) -> bool:
    bot, _ = Bot.objects.get_or_create()
    if update_id in bot.handled:
        return False
    Bot.objects.update(handled=[*bot.handled, update_id][-REMEMBERED:])
    return True


def _on_tap(update_id: int, tap: telegram.CallbackQuery) -> Aside | None:
    person = chats.owner_behind(tap.from_user.id)
    if person is None:
        return Aside(NOT_AN_OWNER, is_refusal=True)
    with locked():
        if not _is_new(update_id):
            return None
        if not (found := buttons.find(tap.data)):
            return Aside("This button is too old. /status shows how things stand.", True)
        delivery, action = found
        tapped = tap.message.message_id if tap.message else delivery.message_id
        if action[0] == "answer" and tapped != delivery.message_id:
            # A send that timed out may have left a copy that nothing else knows of.
            chats.edit_of(delivery, message_id=tapped).save()
        asker = Asker(person, chats.outbox_of(delivery.outbox.chat or tap.from_user.id))
        try:
            message = actions.perform_tapped(asker, action)
        except Rejected as error:
            return Aside(error.message, is_refusal=True)
        if action[0] == "answer" and message.buttons:
            confirmation = replace(message, reply_to=tapped)
            first = Delivery.Priority.FIRST
            chats.say(asker.outbox, confirmation, card_id=action[1], priority=first)
            return Aside(message.text)
        if action[0] in actions.SHOWN_ON_CARDS:
            return Aside(message.text)
        if delivery.kind == Delivery.Kind.MESSAGE and not message.on_reply:
            chats.edit_of(delivery, message_id=tapped, message=asdict(message)).save()
        else:
            chats.say(asker.outbox, message, priority=Delivery.Priority.FIRST)
        return Aside(message.text.partition("\n")[0])


def _on_text(
    update_id: int, message: telegram.Message, user: telegram.User, me: telegram.User
) -> Aside | None:
    text = clean_note((message.text or "")[:MAX_NOTE])
    command = re.fullmatch(r"/(\w+)(?:@(\w+))? ?(.*)", text)
    is_private, replied = message.chat.type == "private", message.reply_to_message
    if command and command[2] and command[2].lower() != (me.username or "").lower():
        return None
    on_reply = _on_reply(replied) if replied and replied.from_user == me else None
    if not (command or on_reply or is_private):
        return None
    if command and command[1] == "start" and command[3] and is_private:
        return _on_link(update_id, command[3], user.id)
    person = chats.owner_behind(user.id)
    if person is None:
        return Aside(ANONYMOUS if message.sender_chat else NOT_AN_OWNER, is_refusal=True)
    response: Response = Order(on_reply, text) if on_reply else [Message(NO_QUESTION)]
    if command:
        response = commands.respond(read(), command[1].lower(), command[3])
    if command and command[1] == "help" and not is_private:
        response = [Message(f"{commands.HELP}\n\nThis chat's id is {message.chat_id}.")]
    with locked():
        if _is_new(update_id):
            _reply(Asker(person, chats.outbox_of(message.chat_id)), response, message.message_id)
    return None


def _reply(asker: Asker, response: Response, message_id: int) -> None:
    card = None
    if isinstance(response, Order):
        action, outcome = response.action, _carry_out(asker, response)
        # A confirmation is one more copy of its card, and must lose its buttons with the others.
        card = action[1] if action[0] == "answer" and outcome.buttons else None
        response = [outcome]
    for reply in response:
        reply = replace(reply, reply_to=message_id)
        chats.say(asker.outbox, reply, card_id=card, priority=Delivery.Priority.FIRST)


def _carry_out(asker: Asker, order: Order) -> Message:
    try:
        if order.typed is None:
            return actions.perform(asker, order.action)
        return actions.perform_typed(asker, order.action, order.typed)
    except Rejected as error:
        return Message(error.message)


def _on_reply(replied: telegram.Message) -> Action | None:
    """What a reply to a message of the bot's does. Its buttons name it, even if sent twice."""
    if replied.reply_markup and replied.reply_markup.inline_keyboard:
        found = buttons.find(replied.reply_markup.inline_keyboard[0][0].callback_data)
        delivery = found[0] if found else None
    else:
        in_chat = Outbox.objects.filter(chat=replied.chat_id)
        delivery = Delivery.objects.filter(outbox__in=in_chat, message_id=replied.id).first()
    return delivery.actions.get(buttons.REPLY) if delivery else None


def _on_link(update_id: int, token: str, telegram_id: int) -> Aside | None:
    try:
        invites.find(token, Invite.Purpose.TELEGRAM)
        with locked():
            if _is_new(update_id):
                person = accounts.link(token, telegram_id)
                welcome = Message(f"Linked to {person.name} on Spendgate. /help shows what I do.")
                chats.say(chats.outbox_of(telegram_id), welcome, priority=Delivery.Priority.FIRST)
    except Rejected as error:
        return Aside(error.message, is_refusal=True)
    return None
