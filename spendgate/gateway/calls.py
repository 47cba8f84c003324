"""One call through the gateway, from its body to its answer."""

import asyncio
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
from spendgate.gateway import (
    admitting,
    bodies,
    conversations,
    errors,
    fingerprints,
    relay,
    sending,
    sessions,
)
from spendgate.gateway.dialects.base import JSON, Call, Incoming, Target
from spendgate.gateway.options import options_of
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
    return await _metered(request, send, upstream, target, key, token)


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
        raise relay.failure(upstream, error) from None


async def _metered(
    request: Request, send: Send, upstream: Upstream, target: Target, key: Key, token: str
) -> Response | None:
    options = options_of(request)
    read = partial(_read, request, upstream, target, key)
    call = await bodies.off_the_loop_if_large(read, await _body(request))
    access.check_models(key, call.worst.models)
    try:
        turn = await admitting.admit(request, key, options, upstream, call)
    except Rejected as rejected:
        if rejected.category not in ("run_ended", "stale_lease"):
            raise
        run = await _run_state(key, options)
        return errors.answer(
            request, upstream.dialect, rejected.category, rejected.message, run=run
        )
    if isinstance(turn, Refusal):
        return errors.refusal(request, upstream.dialect, turn)
    post = partial(upstream.open, request, target.path, token, content_type=call.content_type)
    await relay.Relay(request, send, upstream, turn, call).run(sending.send(call, turn, post))
    return None


def _read(request: Request, upstream: Upstream, target: Target, key: Key, body: bytes) -> Call:
    assert target.route.read is not None
    content_type = request.headers.get("content-type", "")
    call = target.route.read(Incoming(body, upstream.config.prices, content_type, target.arguments))
    call.detected_labels = sessions.detect(request, body)
    if call.prompt:
        call.fingerprint = fingerprints.of_prompt(request, call.prompt, target.path, key.digest)
    elif call.content_type == JSON:
        call.fingerprint = fingerprints.of_body(body, target.path)
    if call.prompt and not call.prompt.has_stored_input:
        owner = f"{key.digest} {upstream.config.url} {call.worst.model}"
        call.position = conversations.locate(call.prompt, owner)
        if call.position.recognised:
            call.worst.input = call.position.recognised.most
    # The call may wait for an hour, and this is a second copy of its text.
    call.prompt = None
    return call


async def _run_state(key: Key, options: dict[str, Any]) -> dict[str, Any] | None:
    def state(tx: Transaction) -> dict[str, Any] | None:
        parent = tx.turns.get(options.get("parent", ""))
        run = tx.runs.get(parent.run if parent else options.get("run", ""))
        return serializers.state(run) if run else None

    return await auth.read_as_key(key, state)
