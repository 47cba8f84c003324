"""The bot's own account, and the owners' accounts that are linked to it."""

import asyncio
import re

from django.conf import settings
from telegram.error import InvalidToken, TelegramError

from budgets.rules.errors import Invalid, Rejected
from budgets.store.transaction import locked
from hitl.accounts import invites
from hitl.channels.telegram import api, notices
from hitl.models import Bot, Invite, Outbox, Person

# It is found inside whatever was pasted, since people copy BotFather's whole message.
TOKEN = re.compile(r"[0-9]{1,20}:[A-Za-z0-9_-]{20,100}")


def paste_token(text: str) -> str:
    """Store a token that Telegram accepts, and return its bot's name."""
    if settings.TELEGRAM_BOT_TOKEN:
        raise Rejected("conflict", "TELEGRAM_BOT_TOKEN sets the token. Change it there.")
    found = TOKEN.search(text)
    if not found:
        raise Invalid("must be the token from @BotFather, like 123456:ABC-def…", field="token")
    try:
        username = asyncio.run(_username(found[0]))
    except TelegramError as error:
        hint = "Copy it again from @BotFather." if isinstance(error, InvalidToken) else "Try again."
        raise Rejected("invalid", f"{api.explain(error, found[0])} {hint}", field="token") from None
    Bot.objects.update_or_create(defaults={"token": found[0], "username": username, "error": ""})
    return username


def forget_token() -> None:
    Bot.objects.update(token="", username="", error="")


def begin(account: int) -> None:
    """The poller has reached its bot. Another bot's messages and updates mean nothing to it."""
    with locked():
        bot, _ = Bot.objects.get_or_create()
        if bot.account not in (None, account):
            Outbox.objects.filter(route=None).delete()
            Bot.objects.update(handled=[])
        Bot.objects.update(account=account)
        notices.catch_up()


def link(token: str, telegram_id: int) -> Person:
    with locked():
        person = invites.use(token, Invite.Purpose.TELEGRAM).person
        if not (person and person.is_owner):
            raise Rejected("forbidden", "Only an owner can link an account.")
        if Person.objects.filter(telegram_id=telegram_id).exclude(id=person.id).exists():
            raise Rejected("conflict", "This Telegram account is linked to someone else.")
        Person.objects.filter(id=person.id).update(telegram_id=telegram_id)
        notices.catch_up()
    return person


def unlink(person: Person) -> None:
    Person.objects.filter(id=person.id).update(telegram_id=None)
    Invite.objects.filter(person=person, purpose=Invite.Purpose.TELEGRAM).delete()


async def _username(token: str) -> str:
    async with api.connect(token) as bot:
        return (await bot.get_me()).username or ""
