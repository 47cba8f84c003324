"""Tightens the bound on a call's input, by the provider's own count where it gives one."""

import asyncio
from functools import partial

from msgspec.structs import replace

from budgets.pricing.usage import MAX_COUNT, get
from budgets.rules.errors import Rejected
from spendgate.gateway.apis.base import Counting
from spendgate.gateway.bound import input_size
from spendgate.gateway.call_state import Call
from spendgate.gateway.forward import answers, health
from spendgate.gateway.forward.outgoing import Outgoing
from spendgate.gateway.forward.upstream import headers_from
from spendgate.gateway.read import fields, reading
from spendgate.gateway.read.prompt import Prompt
from spendgate.gateway.usage.meter import decoded

COUNT_SECONDS = 20
# Anthropic calls its count a close estimate.
MARGIN = 0.03
# Many servers that speak an API leave out its counting route.
_NO_SUCH_ROUTE = (404, 405, 501)


class _NoCountingRoute(Exception):
    pass


async def tighten(call: Call) -> None:
    """A count that fails leaves the larger bound."""
    size, counting = call.input, call.asked.counting
    ample = partial(input_size.ample_tokens, size=size, position=call.position)
    call.input = size = replace(size, tightened=None)
    try:
        counted = await _count(call, counting)
    except _NoCountingRoute:
        if size.bound != input_size.UNKNOWN:
            call.input = replace(size, tightened=await reading.again(call, ample))
        return
    if counting and counted:
        shown = 0 if counting.is_of_all_input else await reading.again(call, ample)
        tightened = shown + round(counted * (1 + MARGIN))
        call.input = replace(size, likely=shown + counted, tightened=tightened)


async def _count(call: Call, counting: Counting | None) -> int | None:
    def encode(prompt: Prompt) -> bytes:
        assert counting is not None
        return fields.encode(counting.request_for(prompt.content))

    if counting is None:
        raise _NoCountingRoute
    upstream, body = call.upstream, await reading.again(call, encode)
    # The call itself would be taken for a repeat of this request.
    headers = [each for each in headers_from(call.caller) if each[0] != "idempotency-key"]
    request = Outgoing("POST", counting.path(call.target.path), headers, body)
    try:
        async with asyncio.timeout(COUNT_SECONDS):
            with await upstream.open(request) as response:
                if response.status in _NO_SUCH_ROUTE:
                    raise _NoCountingRoute
                share = call.caller.share
                answer = await answers.read(upstream, response, share, answers.MAX_SMALL)
    except (*health.BROKEN, Rejected):
        return None
    tokens = get(decoded(answer), counting.field)
    is_count = response.status == 200 and type(tokens) is int and 0 < tokens < MAX_COUNT
    return tokens if is_count else None
