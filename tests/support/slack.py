"""Slack's Web API and Socket Mode on loopback, keeping to Slack's documented limits.

slack = FakeSlack()                  # give `slack.settings` to the server
link_slack(owner)                    # the owner's account is now OWNER
card = slack.wait_for("ran out")     # a message, with .text and .labels
slack.press(card, "×2")              # returns once the press is acknowledged
slack.wait_for("Raised from")        # edits show in the same message
"""

import asyncio
import itertools
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from hitl.models import Person
from tests.support.programs import eventually

BOT_TOKEN, APP_TOKEN = "xoxb-made-up-for-the-fake-server", "xapp-made-up-for-the-fake-server"
OWNER, STRANGER, TEAM_CHANNEL = "U0000OWNER", "U0STRANGER", "C00000TEAM"


def link_slack(person, user=OWNER):
    Person.objects.filter(id=person.id).update(slack_id=user)
    person.slack_id = user
    return person


class Refusal(Exception):
    def __init__(self, error, status=200, **headers):
        self.error, self.status, self.headers = error, status, headers


@dataclass
class Posted:
    """A message of the app's, as Slack shows it now."""

    channel: str
    ts: str
    fields: dict = field(repr=False)

    @property
    def blocks(self):
        return self.fields.get("blocks") or []

    @property
    def text(self):
        shown = [each["text"] for each in _texts(b for b in self.blocks if b["type"] != "actions")]
        return "\n".join(shown) or self.fields["text"]

    @property
    def buttons(self):
        return [e for block in self.blocks if block["type"] == "actions" for e in block["elements"]]

    @property
    def labels(self):
        return [button["text"]["text"] for button in self.buttons]

    def button(self, label):
        [found] = [each for each in self.buttons if each["text"]["text"].startswith(label)]
        return found


class FakeSlack:
    def __init__(self):
        self.bot_token, self.app_token, self.bot_user = BOT_TOKEN, APP_TOKEN, "U000000BOT"
        self.messages, self.ephemerals, self.dialogs, self.calls = [], [], [], []
        # The open connections, oldest first, and the channels that the app has been invited to.
        self.sockets, self.joined = [], {TEAM_CHANNEL}
        self.is_down = False
        self._faults, self._acks, self._triggers, self._tickets = {}, {}, set(), set()
        self._ids = itertools.count(1)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._address = self._run(self._start())
        self.url = f"http://{self._address}/api"
        self.settings = {
            "SLACK_API_URL": self.url,
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def fail(self, method, error, status=200, times=1, **headers):
        self._faults.setdefault(method, []).extend([Refusal(error, status, **headers)] * times)

    def recover(self):
        self._faults.clear()

    def called(self, method):
        return [fields for name, fields in self.calls if name == method]

    def find(self, text):
        return [message for message in self.messages if text in message.text]

    def wait_for(self, text):
        return eventually(lambda: self.find(text))[-1]

    def hang_up(self):
        for socket in list(self.sockets):
            self._run(socket.close())

    def warn_of_refresh(self):
        self._run(self.sockets[-1].send_json({"type": "disconnect", "reason": "warning"}))

    def press(self, message, label, user=OWNER):
        return self.send("interactive", self.press_of(message, message.button(label), user))

    def press_of(self, message, button, user=OWNER):
        container = {"type": "message", "channel_id": message.channel, "message_ts": message.ts}
        payload = {"type": "block_actions", "container": container, "actions": [button]}
        return payload | {"user": {"id": user}, "trigger_id": self._trigger()}

    def open_dialog(self, message):
        opened = len(self.dialogs)
        self.press(message, "Type an amount")
        return eventually(lambda: self.dialogs[opened:])[0]

    def submit(self, dialog, typed, user=OWNER):
        """Returns the acknowledgement's payload, which holds any error for the dialog."""
        [block] = [each for each in dialog["blocks"] if each["type"] == "input"]
        values = {block["block_id"]: {block["element"]["action_id"]: {"value": typed}}}
        payload = {"type": "view_submission", "view": dialog | {"state": {"values": values}}}
        payload |= {"user": {"id": user}, "trigger_id": self._trigger()}
        return self.send("interactive", payload)

    def command(self, text, user=OWNER, channel_name="directmessage"):
        """Returns what only that user is shown."""
        payload = {"command": "/spendgate", "text": text, "user_id": user}
        payload |= {"channel_name": channel_name, "trigger_id": self._trigger()}
        return (self.send("slash_commands", payload) or {}).get("text")

    def send(self, type, payload):
        envelope = {"envelope_id": f"e{next(self._ids)}", "type": type, "payload": payload}
        self._acks[envelope["envelope_id"]] = acknowledged = Future()
        socket = eventually(lambda: self.sockets)[-1]
        self._run(socket.send_json(envelope | {"accepts_response_payload": True}))
        return acknowledged.result(30).get("payload")

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def _trigger(self):
        trigger = f"trigger.{next(self._ids)}"
        self._triggers.add(trigger)
        return trigger

    async def _start(self):
        app = web.Application()
        app.add_routes([web.post("/api/{method}", self._api), web.get("/link", self._socket)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"127.0.0.1:{self._runner.addresses[0][1]}"

    async def _socket(self, request):
        if request.query["ticket"] not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        try:
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    self._acks[message.json()["envelope_id"]].set_result(message.json())
        finally:
            self.sockets.remove(socket)
        return socket

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        fields = {**request.query, **(await request.json() if is_json else await request.post())}
        self.calls.append((method, fields))
        if self.is_down:
            return web.Response(status=503, text="<html>Away</html>", content_type="text/html")
        try:
            if self._faults.get(method):
                raise self._faults[method].pop(0)
            token = self.app_token if method == "apps.connections.open" else self.bot_token
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise Refusal("invalid_auth")
            answer = getattr(self, f"_{method.replace('.', '_')}")(fields)
        except Refusal as refusal:
            body = {"ok": False, "error": refusal.error}
            return web.json_response(body, status=refusal.status, headers=refusal.headers)
        return web.json_response({"ok": True, **answer})

    def _auth_test(self, fields):
        return {"team": "Test workspace", "team_id": "T00000TEST", "user_id": self.bot_user}

    def _apps_connections_open(self, fields):
        self._tickets.add(ticket := f"secret{next(self._ids)}")
        return {"url": f"ws://{self._address}/link?ticket={ticket}"}

    def _chat_postMessage(self, fields):
        _check_blocks(fields.get("blocks") or [])
        channel = fields["channel"]
        if channel.startswith("U"):
            channel = f"D{channel[1:]}"
        elif channel not in self.joined:
            raise Refusal("not_in_channel")
        self.messages.append(Posted(channel, f"1773057600.{next(self._ids):06}", fields))
        return {"channel": channel, "ts": self.messages[-1].ts}

    def _chat_update(self, fields):
        _check_blocks(fields["blocks"])
        if fields["channel"].startswith("U"):
            raise Refusal("channel_not_found")
        for message in self.messages:
            if (message.channel, message.ts) == (fields["channel"], fields["ts"]):
                message.fields = fields
                return {}
        raise Refusal("message_not_found")

    def _chat_postEphemeral(self, fields):
        self.ephemerals.append((fields["user"], fields["text"]))
        return {}

    def _views_open(self, fields):
        if fields["trigger_id"] not in self._triggers:
            raise Refusal("invalid_trigger_id")
        _check_blocks(fields["view"]["blocks"])
        if len(fields["view"]["title"]["text"]) > 24:
            raise Refusal("invalid_arguments")
        self.dialogs.append(fields["view"])
        return {}


def _texts(nodes):
    """Every object that holds a text, however deep."""
    for node in nodes:
        if isinstance(node, dict):
            if isinstance(node.get("text"), str):
                yield node
            yield from _texts(node.values())
        elif isinstance(node, list):
            yield from _texts(node)


def _check_blocks(blocks):
    is_valid = len(blocks) <= 50 and all(0 < len(each["text"]) <= 3000 for each in _texts(blocks))
    for row in (block["elements"] for block in blocks if block["type"] == "actions"):
        is_valid &= 0 < len(row) == len({button["action_id"] for button in row}) <= 25
        is_valid &= all(len(b["text"]["text"]) <= 75 and len(b["value"]) <= 2000 for b in row)
    if not is_valid:
        raise Refusal("invalid_blocks")
