"""Asks for a call's turn: sizes its reservation, and waits for room or for an owner."""

import asyncio
from dataclasses import replace
from typing import Any

from starlette.requests import ClientDisconnect, Request

from budgets.models import Key
from budgets.rules.amounts import DOLLAR_UNITS
from budgets.rules.errors import Unavailable
from budgets.rules.names import new_id
from budgets.rules.verdict import Balance
from budgets.store.transaction import Transaction
from budgets.turns import admission
from budgets.turns.types import Admitted, Ask, Refusal, Reservation
from spendgate.gateway import clients, fitting, waiting_room
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.reservation import WorstCase
from spendgate.gateway.turns import LEASE_SECONDS, OpenTurn, void_if_opened
from spendgate.gateway.upstreams import Upstream
from spendgate.http.bodies import caller_left

# How long a call queues for room that other calls have reserved. Most calls end well within this,
# and the SDKs wait 600 s for an answer.
BUSY_SECONDS = 240
# A coding agent's task ends when its retries run out, and a retry goes to the back of the queue.
CODING_AGENT_BUSY_SECONDS = 3600
# A caller that says how long it will wait queues for that long, but at least for this.
LEAST_BUSY_SECONDS = 10


class _Sizing:
    """Works out a call's reservation under the lock, from the rates and the room of that moment."""

    def __init__(self, upstream: Upstream, asked: WorstCase, *, may_fit: bool) -> None:
        self._upstream, self._asked, self._may_fit = upstream, asked, may_fit
        # The latest result, which is the one that an admitted turn has reserved.
        self.worst, self.bounds = asked, Bounds()
        self.has_run = False

    def __call__(self, tx: Transaction, balances: list[Balance]) -> Reservation:
        self._upstream.check_unchanged(tx)
        self.has_run = True
        prices = self._upstream.price_list(tx.config.rates, tx.now)
        if self._may_fit:
            self.worst, self.bounds = fitting.fit(self._asked, prices, balances)
        cost = self.worst.cost(prices)
        return Reservation(
            cost.amounts,
            free_of=self._upstream.free_of if cost.price else DOLLAR_UNITS,
            note=f"That rests on a guessed price. {cost.note}" if cost.guessed_model else "",
        )


async def admit(
    request: Request, key: Key, options: dict[str, Any], upstream: Upstream, call: Call
) -> OpenTurn | Refusal:
    wants_fit = options.get("fit", clients.is_coding_agent(request))
    sizing = _Sizing(upstream, call.worst, may_fit=wants_fit and call.apply_bounds is not None)
    ask = Ask(
        id=new_id(),
        kind="gateway",
        ttl=LEASE_SECONDS,
        charge_on_expiry=True,
        provider=upstream.provider,
        model=call.worst.model,
        fit=sizing,
        fingerprint=call.fingerprint,
        detected_labels=call.detected_labels,
        **{name: value for name, value in options.items() if name not in ("wait", "fit")},
    )
    try:
        answer = await _request_turn(request, key, ask, options, len(call.body))
    except (Unavailable, asyncio.CancelledError):
        # The turn may have been committed just before the database went away, or the server
        # stopped. Left open, it would be charged when its lease runs out.
        if sizing.has_run:
            void_if_opened(ask.id)
        raise
    if isinstance(answer, Refusal):
        return answer
    return OpenTurn(key, answer.turn, upstream, sizing.worst, sizing.bounds)


async def _request_turn(
    request: Request, key: Key, ask: Ask, options: dict[str, Any], size: int
) -> Admitted | Refusal:
    has_left = False

    async def notice_hang_up() -> None:
        nonlocal has_left
        await caller_left(request)
        has_left = True

    wait = options.get("wait", key.wait_seconds)
    with waiting_room.place_for(key.name, size) as may_wait:
        if may_wait:
            busy_wait = _busy_seconds(request, options)
            answer = await admission.request_turn(
                key, ask, wait, busy_wait=busy_wait, caller_left=notice_hang_up
            )
        else:
            answer = await admission.request_turn(key, ask)
    if has_left:
        raise ClientDisconnect
    if may_wait or isinstance(answer, Admitted) or answer.is_final or not (wait or answer.is_busy):
        return answer
    # It wanted to wait, so it gets an answer that its client will retry.
    category = answer.category if answer.is_busy else "too_many_requests"
    return replace(answer, category=category, message=f"{answer.message} {waiting_room.FULL}")


def _busy_seconds(request: Request, options: dict[str, Any]) -> float:
    if clients.is_coding_agent(request):
        return CODING_AGENT_BUSY_SECONDS
    return LEAST_BUSY_SECONDS if "wait" in options else BUSY_SECONDS
