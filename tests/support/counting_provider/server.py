"""The fake's HTTP side. Its listener and thread are those of the plain fake provider."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from aiohttp import web

from tests.support.counting_provider import messages, responses
from tests.support.counting_provider.script import Plan, next_move
from tests.support.counting_provider.tokens import PromptCache, Tokens, prose
from tests.support.providers import ANTHROPIC_KEY, OPENAI_KEY, SUBSCRIPTION_TOKEN, Provider

APIS = {"/v1/messages": messages, "/v1/responses": responses}
LONGEST_ANSWER = 128_000


@dataclass
class Call:
    """A call that was billed, as it reached the provider."""

    path: str
    headers: dict
    body: dict
    cap: int | None
    tokens: Tokens
    cost: Decimal
    is_sub_agent: bool
    is_over: bool = False


class CountingProvider(Provider):
    def reset(self):
        self.calls, self.bill = [], Decimal(0)
        self.most_sub_agents_at_once = 0
        self._cache = PromptCache()
        self.plan()

    def plan(self, **plan):
        self._plan = Plan(**plan)

    def release(self):
        """Answer the sub-agents that are waiting to meet."""
        self._plan.sub_agents_meet = 0

    async def _serve(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if key not in (ANTHROPIC_KEY, OPENAI_KEY, SUBSCRIPTION_TOKEN):
            return web.json_response({"error": {"message": "Wrong key."}}, status=401)
        if request.path == "/v1/messages/count_tokens":
            tokens = messages.count(PromptCache(), await request.json(), misses=True)
            return web.json_response({"input_tokens": tokens.input})
        if request.method != "POST" or request.path not in APIS:
            return web.json_response({"error": {"message": "No such route."}}, status=404)
        if len(self.calls) == 2 and self._plan.errors:
            self._plan.errors -= 1
            error = {"type": "error", "error": {"type": "api_error", "message": "Try again."}}
            return web.json_response(error, status=500, headers={"retry-after": "0"})
        call, whole, events = self._generate(request.path, headers, await request.json())
        try:
            if call.body.get("stream"):
                return await self._stream(request, call, events)
            await self._take_time(call)
            return web.json_response(whole)
        finally:
            call.is_over = True

    def _generate(self, path, headers, body):
        api, plan = APIS[path], self._plan
        cap = body.get(api.CAP_FIELD)
        most = LONGEST_ANSWER if cap is None else cap
        tokens = api.count(self._cache, body, plan.misses_cache)
        shown = min(plan.output_tokens, most)
        tokens.output = most if plan.writes_up_to_cap else shown
        progress = api.progress(body, headers)
        move = next_move(plan, progress) if plan.output_tokens <= most else None
        text = prose(shown, seed=len(self.calls)).strip()
        if move and move.words:
            text += f"\n{move.words}"
        cost = tokens.cost(body["model"])
        call = Call(path, headers, body, cap, tokens, cost, progress.is_sub_agent)
        self.calls.append(call)
        self.bill += cost
        return call, *api.answer(body, text, move, tokens)

    async def _stream(self, request, call, events):
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        with suppress(ConnectionError):
            await stream.prepare(request)
            for event in events:
                await stream.write(
                    f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
                )
                if event is events[0]:
                    await self._take_time(call)
        return stream

    async def _take_time(self, call):
        at_once = sum(other.is_sub_agent and not other.is_over for other in self.calls)
        self.most_sub_agents_at_once = max(self.most_sub_agents_at_once, at_once)
        while call.is_sub_agent and self.most_sub_agents_at_once < self._plan.sub_agents_meet:
            await asyncio.sleep(0.01)
        if self._plan.stalls_after is not None and len(self.calls) > self._plan.stalls_after:
            await asyncio.Event().wait()
        await asyncio.sleep(self._plan.seconds)
