"""A fake OpenAI and Anthropic on loopback, which keeps its own bill at its own prices.

with Provider() as provider:                   # provider.settings points a server at it
    provider.plan(output_tokens=300)           # how it answers from now on: see Plan
    provider.calls, provider.bill              # what reached it, and a Decimal of dollars
"""

import asyncio
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from aiohttp import web

from tests.support import provider_shapes as shapes

OPENAI_KEY = "sk-fake-openai-provider-key"
ANTHROPIC_KEY = "sk-ant-fake-provider-key"
# What a caller brings of its own, to a provider that lets it pass through.
OWN_KEY = "sk-ant-api03-fake-callers-key"
SUBSCRIPTION_TOKEN = "sk-ant-oat01-fake-subscription-token"

# Dollars per million tokens, in and out. Any other model costs 2 and 10.
PRICES = {
    "gpt-4o-mini": ("0.15", "0.6"),
    "gpt-5": ("1.25", "10"),
    "text-embedding-3-small": ("0.02", "0"),
    "claude-haiku-4-5": ("1", "5"),
    "claude-sonnet-4-6": ("3", "15"),
}
NO_CREDIT = {
    "openai": (429, {"error": {"type": "insufficient_quota", "message": "You are over quota."}}),
    "anthropic": (
        400,
        {
            "type": "error",
            "error": {"type": "invalid_request_error", "message": "Your credit balance is too low"},
        },
    ),
}


@dataclass
class Plan:
    # If None, a token for every four bytes of the body.
    input_tokens: int | None = None
    # The call's cap lowers it.
    output_tokens: int = 20
    # Laid over the usage, and over the whole response. The bill knows only plain tokens.
    usage: dict = field(default_factory=dict)
    response: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    seconds: float = 0
    # A status and a body, in place of the answer. It bills nothing.
    error: tuple | None = None
    out_of_credit: bool = False
    # Pieces of a stream, in place of its own.
    pieces: list | None = None
    # After this many pieces of a stream, it waits for `release()`, or breaks the connection.
    # An answer that is not a stream does so before it begins.
    hold_after: int | None = None
    break_after: int | None = None


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes
    answer: bytes = b""
    is_over: bool = False


class Provider:
    def __enter__(self):
        self.reset()
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.settings = {
            "SPENDGATE_OPENAI_URL": f"{self.url}/v1",
            "SPENDGATE_OPENAI_KEY": OPENAI_KEY,
            "SPENDGATE_ANTHROPIC_URL": self.url,
            "SPENDGATE_ANTHROPIC_KEY": ANTHROPIC_KEY,
        }
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run(self._start(listener))
        return self

    def __exit__(self, *_):
        self.release()
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def reset(self):
        self.calls, self.bill = [], Decimal(0)
        self.plan()

    def plan(self, **plan):
        self._plan = Plan(**plan)

    def release(self):
        self._plan.hold_after = None

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self, listener):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/{path:.*}", self._serve)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener, backlog=1024).start()

    async def _serve(self, request):
        plan = self._plan
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(request.method, request.raw_path, headers, await request.read())
        self.calls.append(call)
        try:
            return await self._answer(request, call, plan)
        finally:
            call.is_over = True

    async def _answer(self, request, call, plan):
        route = request.path.removeprefix("/v1/")
        key = call.headers.get("x-api-key") or call.headers.get("authorization", "")[7:]
        side = {OPENAI_KEY: "openai", ANTHROPIC_KEY: "anthropic"}.get(key)
        if key in (OWN_KEY, SUBSCRIPTION_TOKEN):
            side = "anthropic"
        error = NO_CREDIT.get(side) if plan.out_of_credit else plan.error
        if error or not side:
            status, content = error or (401, {"error": {"message": "Wrong key."}})
            return self._json(call, content, plan, status)
        if route not in shapes.ANSWERS:
            return self._json(call, shapes.free(route), plan)
        asked = json.loads(call.body)
        tokens = self._charge(route, asked, call, plan)
        whole, pieces = shapes.ANSWERS[route](asked, *tokens, plan)
        await asyncio.sleep(plan.seconds)
        if not asked.get("stream"):
            await self._interrupt(request, plan, plan.hold_after or plan.break_after or 0)
            return self._json(call, whole, plan)
        stream = web.StreamResponse(headers={"content-type": "text/event-stream", **plan.headers})
        with suppress(ConnectionError):
            await stream.prepare(request)
            for index, piece in enumerate(plan.pieces or pieces):
                await self._interrupt(request, plan, index)
                call.answer += piece
                await stream.write(piece)
        return stream

    def _charge(self, route, asked, call, plan):
        given = len(call.body) // 4 if plan.input_tokens is None else plan.input_tokens
        names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
        made = min([plan.output_tokens, *(asked[name] for name in names if asked.get(name))])
        made *= 0 if route == "embeddings" else asked.get("n", 1)
        price_in, price_out = map(Decimal, PRICES.get(asked.get("model"), (2, 10)))
        self.bill += (given * price_in + made * price_out) / 1_000_000
        return given, made

    async def _interrupt(self, request, plan, index):
        while plan.hold_after == index:
            await asyncio.sleep(0.01)
        if plan.break_after == index:
            # What was written must be read before the break is.
            await asyncio.sleep(0.05)
            request.transport.close()
            raise asyncio.CancelledError

    def _json(self, call, content, plan, status=200):
        call.answer = json.dumps(content).encode()
        headers = {"content-type": "application/json", **plan.headers}
        return web.Response(body=call.answer, status=status, headers=headers)
