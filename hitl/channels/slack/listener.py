"""Listens to Slack in Socket Mode, which needs no public address."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse
from slack_sdk.web.async_client import AsyncWebClient

from budgets.rules.errors import Rejected, Unavailable
from budgets.store.connections import in_thread
from hitl.channels.listening import Listener
from hitl.channels.slack import api, blocks, setup, updates
from hitl.channels.slack.updates import Payload
from hitl.interactions.responses import Aside
from hitl.models import SlackApp

TICK_SECONDS = 1.0
PING_SECONDS = 5.0
RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 30.0
# Slack wants each envelope acknowledged within three seconds, and the lock can take longer.
ACKNOWLEDGE_SECONDS = 1.5

log = logging.getLogger(__name__)
# The SDK logs each failed try with the socket's secret address. Its errors are shown otherwise.
_silent = logging.getLogger(f"{__name__}.sdk")
_silent.disabled = True


class SlackListener(Listener):
    model = SlackApp

    def __init__(self, stopping: threading.Event) -> None:
        super().__init__(stopping, TICK_SECONDS)

    def token(self) -> str:
        return " ".join(api.tokens() or ())

    def start(self, token: str) -> "Session":
        return Session(token)


class Socket(SocketModeClient):
    """One connection. The SDK would replace it by itself, retrying for ever and telling nobody."""

    def __init__(self, app_token: str, web: AsyncWebClient) -> None:
        super().__init__(app_token, _silent, web, ping_interval=PING_SECONDS)
        self.proxy = web.proxy
        self.needs_replacing = asyncio.Event()

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.auto_reconnect_enabled = False
        self.needs_replacing.set()


class Session:
    """Keeps a connection open with one pair of tokens, until it is cancelled."""

    def __init__(self, token: str) -> None:
        self.token = token
        self.found: dict[str, str] = {}
        self._tokens = api.Tokens(*token.split(" ", 1))
        self._web = api.client(self._tokens.bot)
        self._sockets: list[Socket] = []
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        pause = RETRY_SECONDS
        try:
            while True:
                try:
                    await self._connect_and_listen()
                    pause = RETRY_SECONDS
                except api.ERRORS as error:
                    self.found["error"] = api.explain(error)
                    pause = api.seconds_asked(error) or min(pause * 2, LONGEST_RETRY_SECONDS)
                except Unavailable:
                    pause = RETRY_SECONDS
                except Exception:
                    log.exception("Cannot listen to Slack")
                    self.found["error"] = "Spendgate cannot connect to Slack. Its log says why."
                    pause = LONGEST_RETRY_SECONDS
                await asyncio.sleep(pause)
        finally:
            await self._close_all_but(None)

    async def _connect_and_listen(self) -> None:
        if "workspace" not in self.found:
            me = await self._web.auth_test()
            await in_thread(setup.begin, f"{me['team_id']}:{me['user_id']}")
            self.found["workspace"] = me["team"]
        opened = await self._web.apps_connections_open(app_token=self._tokens.app)
        socket = Socket(self._tokens.app, self._web)
        self._sockets.append(socket)
        socket.wss_uri = opened["url"]
        socket.socket_mode_request_listeners.append(self._on_envelope)
        try:
            async with asyncio.timeout(api.CALL_SECONDS):
                await socket.connect()  # type: ignore[no-untyped-call]
        finally:
            # Slack warns before it ends a connection. The old one has served until now.
            await self._close_all_but(socket)
        self.found["error"] = ""
        await socket.needs_replacing.wait()

    async def _close_all_but(self, kept: Socket | None) -> None:
        for socket in [each for each in self._sockets if each is not kept]:
            self._sockets.remove(socket)
            await socket.close()  # type: ignore[no-untyped-call]

    async def _on_envelope(
        self, socket: AsyncBaseSocketModeClient, envelope: SocketModeRequest
    ) -> None:
        async def acknowledge(response: dict[str, Any] | None = None) -> None:
            # An owner's press counts even if the connection that brought it has just ended.
            with suppress(ConnectionError):
                reply = SocketModeResponse(envelope.envelope_id, response)
                await socket.send_socket_mode_response(reply)

        payload = envelope.payload
        is_command = envelope.type == "slash_commands"
        if is_command or payload.get("type") == "view_submission":
            handler = updates.on_command if is_command else updates.on_amount
            work = asyncio.create_task(_aside_from(handler, payload))
            is_done = work in (await asyncio.wait([work], timeout=ACKNOWLEDGE_SECONDS))[0]
            await acknowledge(_as_response(work.result(), is_command) if is_done else None)
            if not is_done and (aside := await work):
                user = payload["user_id"] if is_command else payload["user"]["id"]
                with suppress(*api.ERRORS):
                    await self._web.chat_postMessage(channel=user, **blocks.plain(aside.text))
        else:
            await acknowledge()
            if payload.get("type") == "block_actions":
                await self._on_press(payload)

    async def _on_press(self, payload: Payload) -> None:
        """What a press does shows in the chat, so only a refusal needs words of its own."""
        if payload["actions"][0]["action_id"] == blocks.ASK_AMOUNT:
            aside = await self._open_dialog(payload)
        else:
            aside = await _aside_from(updates.on_press, payload)
        if aside and aside.is_refusal:
            to = {"channel": payload["container"]["channel_id"], "user": payload["user"]["id"]}
            with suppress(*api.ERRORS):
                await self._web.chat_postEphemeral(**to, **blocks.plain(aside.text))

    async def _open_dialog(self, payload: Payload) -> Aside | None:
        try:
            dialog = await in_thread(updates.amount_dialog, payload)
            await self._web.views_open(trigger_id=payload["trigger_id"], view=dialog)
        except Rejected as error:
            return Aside(error.message, is_refusal=True)
        except api.ERRORS as error:
            return Aside(f"The dialog did not open. {api.explain(error)} Press again.", True)
        return None


async def _aside_from(handler: Callable[[Payload], Aside | None], payload: Payload) -> Aside | None:
    """Slack does not send an acknowledged envelope again, so the person is told of any failure."""
    try:
        return await in_thread(handler, payload)
    except Unavailable:
        return Aside("Spendgate's database is not answering. Try again shortly.", is_refusal=True)
    except Rejected as error:
        return Aside(error.message, is_refusal=True)
    except Exception:
        log.exception("Cannot act on what Slack sent")
        return Aside("Spendgate could not do that. Its log says why.", is_refusal=True)


def _as_response(aside: Aside | None, is_command: bool) -> dict[str, Any] | None:
    if aside is None:
        return None
    if is_command:
        return blocks.plain(aside.text)
    return {"response_action": "errors", "errors": {blocks.AMOUNT: aside.text}}
