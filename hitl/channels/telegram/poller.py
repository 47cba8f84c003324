"""Long polling. Every worker runs a poller, and the one that holds the lease asks Telegram."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress
from datetime import timedelta

import telegram
from django.utils import timezone
from telegram.constants import CallbackQueryLimit
from telegram.error import InvalidToken, TelegramError

from budgets.rules.errors import Unavailable
from budgets.rules.names import new_id
from budgets.store.connections import in_thread
from hitl.channels.telegram import accounts, api, commands, updates
from hitl.channels.telegram.updates import Aside
from hitl.models import Bot, Outbox

LEASE = timedelta(seconds=6)
TICK_SECONDS = 1.0
POLL_SECONDS = 25
# After an error a short poll shows sooner that all is well again.
PROBE_SECONDS = 3
RETRY_SECONDS = 1.0
BAD_TOKEN_SECONDS = 30
STRANGER_SECONDS = 10
MAX_STRANGERS = 20
KINDS = (telegram.Update.MESSAGE, telegram.Update.CALLBACK_QUERY)

log = logging.getLogger(__name__)


class Poller:
    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        self._holder = new_id()
        self._session: Session | None = None

    def run(self) -> None:
        asyncio.run(self._run())

    async def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._follow(await in_thread(self._hold))
            except Unavailable:
                self._follow("")
            except Exception:
                log.exception("Cannot keep the lease to poll Telegram")
            await asyncio.to_thread(self._stopping.wait, TICK_SECONDS)
        if self._session:
            self._follow("")
            with suppress(Unavailable):
                await in_thread(Bot.objects.filter(holder=self._holder).update, leased_until=None)

    def _follow(self, token: str) -> None:
        if self._session and (self._session.token != token or self._session.task.done()):
            self._session.task.cancel()
            self._session = None
        if token and not self._session:
            self._session = Session(token)

    def _hold(self) -> str:
        """Take or renew the lease, noting how polling goes. Returns the token to poll with."""
        if not (token := api.token()):
            return ""
        bot, now, session = Bot.objects.get_or_create()[0], timezone.now(), self._session
        if bot.is_polled and bot.holder != self._holder:
            return ""
        found = dict(session.found) if session and session.token == token else {}
        is_fresh = bot.leased_until and now + LEASE / 2 < bot.leased_until
        if is_fresh and all(getattr(bot, name) == value for name, value in found.items()):
            return token
        unchanged = Bot.objects.filter(holder=bot.holder, leased_until=bot.leased_until)
        won = unchanged.update(holder=self._holder, leased_until=now + LEASE, **found)
        return token if won else ""


class Session:
    """Polls with one token until it is cancelled."""

    def __init__(self, token: str) -> None:
        self.token = token
        self.found: dict[str, str] = {}
        self._me: telegram.User | None = None
        self._offset: int | None = None
        self._asides: set[asyncio.Task[None]] = set()
        self._told: dict[tuple[int, str], float] = {}
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        async with api.connect(self.token) as bot:
            while True:
                await asyncio.sleep(await self._try(bot))

    async def _try(self, bot: telegram.Bot) -> float:
        """Returns how long to wait before the next poll."""
        try:
            self._me = self._me or await self._begin(bot)
            await self._poll(bot, self._me)
        except TelegramError as error:
            self.found["error"] = api.explain(error, self.token)
            if isinstance(error, InvalidToken):
                return BAD_TOKEN_SECONDS
            return api.seconds_asked(error) or RETRY_SECONDS
        except Unavailable:
            return RETRY_SECONDS
        except Exception:
            log.exception("Cannot poll Telegram")
            self.found["error"] = "Spendgate cannot read what Telegram sends. Its log says why."
            return BAD_TOKEN_SECONDS
        return 0

    async def _begin(self, bot: telegram.Bot) -> telegram.User:
        me = await bot.get_me()
        await in_thread(accounts.begin, me.id)
        self.found = {"username": me.username or "", "error": ""}
        self._in_passing(bot.set_my_commands(list(commands.MENU.items())))
        return me

    async def _poll(self, bot: telegram.Bot, me: telegram.User) -> None:
        seconds = PROBE_SECONDS if self.found["error"] else POLL_SECONDS
        batch = await bot.get_updates(self._offset, timeout=seconds, allowed_updates=KINDS)
        # An offset is sent only to confirm. Kept longer, it would hide ids that start afresh.
        self._offset, self.found["error"] = None, ""
        for update in batch:
            try:
                if aside := await in_thread(updates.handle, update, me):
                    await self._say(bot, update, aside)
            except Unavailable:
                raise
            except Exception:
                log.exception("Cannot act on update %s", update.update_id)
            self._offset = update.update_id + 1

    async def _say(self, bot: telegram.Bot, update: telegram.Update, aside: Aside) -> None:
        if tap := update.callback_query:
            most = CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH
            text = aside.text if len(aside.text) <= most else f"{aside.text[: most - 1]}…"
            self._in_passing(bot.answer_callback_query(tap.id, text, show_alert=aside.is_refusal))
        elif update.message and await self._may_tell(update.message.chat_id, aside.text):
            self._in_passing(bot.send_message(update.message.chat_id, aside.text))

    async def _may_tell(self, chat: int, text: str) -> bool:
        """Strangers must not use up the messages that Telegram allows for cards."""
        now = time.monotonic()
        self._told = {told: at for told, at in self._told.items() if now - at < STRANGER_SECONDS}
        if (chat, text) in self._told or len(self._told) >= MAX_STRANGERS:
            return False
        self._told[chat, text] = now
        held = Outbox.objects.filter(chat=chat, held_until__gt=timezone.now())
        return not await in_thread(held.exists)

    def _in_passing(self, call: Awaitable[object]) -> None:
        """Nothing waits for this call, and nothing is lost if it fails."""

        async def attempt() -> None:
            with suppress(TelegramError):
                await call

        task = asyncio.create_task(attempt())
        self._asides.add(task)
        task.add_done_callback(self._asides.discard)
