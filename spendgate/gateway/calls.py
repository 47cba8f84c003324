"""One call through the gateway, from its body to its answer."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from budgets.models import Key
from budgets.providers import access
from budgets.rules.errors import Invalid, Rejected
from budgets.runs import serializers
from budgets.store.transaction import Transaction
from budgets.turns.types import Refusal
from spendgate.gateway import bodies, errors, relay, turns
from spendgate.gateway.dialects.base import Call, Target
from spendgate.gateway.upstreams import Upstream
from spendgate.http import auth
from spendgate.http.bodies import read_body

FREE_SECONDS = 120


async def serve(
    request: Request, send: Send, upstream: Upstream, target: Target, key: Key, token: str
) -> Response | None:
    """Returns the answer, or None if it has already been sent."""
    if target.route.read is None:
        return await _free(request, upstream, target.path, key, token)
    read = partial(target.route.read, **target.arguments)
    return await _metered(request, send, upstream, target.path, read, key, token)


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
    access.check_models(key, [call.worst.model, *(model for model, *_ in call.worst.others)])
    try:
        turn = await turns.admit(request, key, options, upstream, call.worst)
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
