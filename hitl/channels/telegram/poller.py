"""Listens to Telegram by long polling."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress

import telegram
from django.utils import timezone
from telegram.constants import CallbackQueryLimit
from telegram.error import InvalidToken, TelegramError

from budgets.rules.errors import Unavailable
from budgets.store.connections import in_thread
from hitl.channels.listening import Listener
from hitl.channels.telegram import accounts, api, updates
from hitl.interactions import commands
from hitl.interactions.responses import Aside
from hitl.messages.message import shortened
from hitl.models import Bot, Outbox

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


class Poller(Listener):
    model = Bot

    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(stopping, TICK_SECONDS)

    def token(self) -> str:
        return api.token()

    def start(self, token: str) -> "Session":
        return Session(token)


class Session:
    """Polls with one token until it is cancelled."""

    def __init__(self, token: str) -> None:
        self.token = token
        self.found: dict[str, str] = {}
        self._me: telegram.User | None = None
        self._offset: int | None = None
        self._background_calls: set[asyncio.Task[None]] = set()
        self._told: dict[tuple[int, str], float] = {}
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        async with api.connect(self.token) as bot:
            while True:
                await asyncio.sleep(await self._poll_once(bot))

    async def _poll_once(self, bot: telegram.Bot) -> float:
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
        self._in_background(bot.set_my_commands(list(commands.MENU.items())))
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
            text = shortened(aside.text, most)
            self._in_background(
                bot.answer_callback_query(tap.id, text, show_alert=aside.is_refusal)
            )
        elif update.message and await self._may_tell(update.message.chat_id, aside.text):
            chat, topic = update.message.chat_id, updates.topic_of(update.message) or None
            self._in_background(bot.send_message(chat, aside.text, message_thread_id=topic))

    async def _may_tell(self, chat: int, text: str) -> bool:
        """Strangers must not use up the messages that Telegram allows for cards."""
        now = time.monotonic()
        self._told = {told: at for told, at in self._told.items() if now - at < STRANGER_SECONDS}
        if (chat, text) in self._told or len(self._told) >= MAX_STRANGERS:
            return False
        self._told[chat, text] = now
        held = Outbox.objects.filter(chat=chat, held_until__gt=timezone.now())
        return not await in_thread(held.exists)

    def _in_background(self, call: Awaitable[object]) -> None:
        """Nothing waits for this call, and nothing is lost if it fails."""

        async def attempt() -> None:
            with suppress(TelegramError):
                await call

        task = asyncio.create_task(attempt())
        self._background_calls.add(task)
        task.add_done_callback(self._background_calls.discard)
