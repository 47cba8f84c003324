"""The metering gateway. Only the routes named here reach a provider."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from budgets.models import Key
from budgets.rules.errors import Invalid, Rejected
from budgets.runs import serializers
from budgets.store.transaction import Transaction
from budgets.turns.types import Refusal
from spendgate.gateway import bodies, errors, relay, turns, upstreams
from spendgate.gateway.dialects import DIALECTS
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.upstreams import Upstream
from spendgate.http import auth
from spendgate.http.bodies import read_body

FREE_SECONDS = 120


class Gateway(Starlette):
    """Starlette is here for its lifespan. Calls go around its routing and middleware."""

    def __init__(self) -> None:
        super().__init__(lifespan=self._lifespan)
        self._upstreams: dict[str, Upstream] = {}

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        async with upstreams.connected() as self._upstreams:
            yield
            await turns.finish_writing()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            answer = await self._serve(request, send)
        except Rejected as rejected:
            dialect = DIALECTS[scope["path"].split("/")[1]]
            answer = errors.answer(
                request, dialect, rejected.category, rejected.message, field=rejected.field
            )
        except ClientDisconnect:
            return
        if answer:
            await answer(scope, receive, send)

    async def _serve(self, request: Request, send: Send) -> Response | None:
        token = _token(request)
        key = await auth.key_for(token)
        method, path = request.method, request.scope["path"]
        side = path.split("/")[1]
        if not (upstream := self._upstreams.get(side)):
            message = f"The {side} gateway is off. Set SPENDGATE_{side.upper()}_KEY on the server."
            raise Rejected("not_found", message)
        if token in unquote(request.scope["query_string"]):
            raise Invalid("must not hold the agent key", field="query")
        target = upstream.dialect.find(method, path.removeprefix(f"/{side}/"))
        if target is None:
            routes = ", ".join(f"POST /{side}/{name}" for name in upstream.dialect.metered_paths())
            message = f"{method} {path[:200]} is not supported. The metered routes are {routes}."
            raise Rejected("not_found", message)
        if target.route.read is None:
            return await _free(request, upstream, target.path, key, token)
        read = partial(target.route.read, **target.arguments)
        return await _metered(request, send, upstream, target.path, read, key, token)


def _token(request: Request) -> str:
    """A client may send both headers, one of them with some other key."""
    bearer, plain = auth.bearer_token(request), request.headers.get("x-api-key", "")
    return plain if plain and not bearer.startswith("sg_") else bearer


async def _body(request: Request) -> bytes:
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise Invalid("is not supported. Send the body uncompressed", field="Content-Encoding")
    return await read_body(request, bodies.MAX_BODY)


async def _free(request: Request, upstream: Upstream, path: str, key: Key, token: str) -> Response:
    await auth.read_as_key(key, lambda tx: None)
    body = await _body(request) if request.method == "POST" else None
    try:
        async with (
            asyncio.timeout(FREE_SECONDS),
            await upstream.open(request, path, token, body) as response,
        ):
            return await relay.whole(upstream, response)
    except relay.BROKEN as error:
        raise relay.unreachable(upstream, type(error).__name__) from None


async def _metered(
    request: Request,
    send: Send,
    upstream: Upstream,
    path: str,
    read: Callable[[bytes], Call],
    key: Key,
    token: str,
) -> Response | None:
    options = turns.options_of(request)
    call = await bodies.off_the_loop_if_large(read, await _body(request))
    try:
        turn = await turns.admit(request, key, options, upstream.provider, call.worst)
    except Rejected as rejected:
        if rejected.category not in ("run_ended", "stale_lease"):
            raise
        run = await _run_state(key, options)
        return errors.answer(
            request, upstream.dialect, rejected.category, rejected.message, run=run
        )
    if isinstance(turn, Refusal):
        return errors.answer(
            request,
            upstream.dialect,
            turn.category,
            turn.message,
            run=turn.run,
            budgets=turn.budgets,
        )
    passing = relay.Relay(request, send, upstream, turn, call, call.asks_for_stream)
    await passing.run(upstream.open(request, path, token, call.body))
    return None


async def _run_state(key: Key, options: dict[str, Any]) -> dict[str, Any] | None:
    def state(tx: Transaction) -> dict[str, Any] | None:
        parent = tx.turns.get(options.get("parent", ""))
        run = tx.runs.get(parent.run if parent else options.get("run", ""))
        return serializers.state(run) if run else None

    return await auth.read_as_key(key, state)


gateway = Gateway()
