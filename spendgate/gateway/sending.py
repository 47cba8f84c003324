"""Sends an admitted call to its provider, within the bounds that were reserved for it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

import aiohttp

from spendgate.gateway import bodies
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.turns import OpenTurn

# A cap of the gateway's own choosing is halved down to this, if the model cannot write that much.
LEAST_RETRIED_CAP = 4000

_CAP_NAME = re.compile(rb"max_?(output|completion)?_?tokens", re.IGNORECASE)


async def send(
    call: Call, turn: OpenTurn, post: Callable[[bytes], Awaitable[aiohttp.ClientResponse]]
) -> aiohttp.ClientResponse:
    if not turn.bounds:
        return await post(call.body)
    while True:
        rewrite = partial(_with_bounds, call, turn.bounds)
        response = await post(await bodies.off_the_loop_if_large(rewrite, call.body))
        halved = (turn.bounds.cap or 0) // 2
        if halved < LEAST_RETRIED_CAP or not await _refuses_our_cap(call, response):
            return response
        turn.bounds = replace(turn.bounds, cap=halved)


def _with_bounds(call: Call, bounds: Bounds, body: bytes) -> bytes:
    assert call.apply_bounds is not None
    content = bodies.decode(body)
    call.apply_bounds(content, bounds)
    return bodies.encode(content)


async def _refuses_our_cap(call: Call, response: aiohttp.ClientResponse) -> bool:
    """Where the caller set no cap, the gateway's may be more than the model can write."""
    if response.status != 400 or call.worst.cap is not None:
        return False
    return bool(_CAP_NAME.search(await response.read()))
