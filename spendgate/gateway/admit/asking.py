"""Asks for a call's turn, and waits for room or for an owner."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace
from starlette.requests import ClientDisconnect

from budgets.models import Turn
from budgets.rules.errors import Rejected, Unavailable
from budgets.rules.names import new_id
from budgets.rules.verdict import Balance
from budgets.runs import serializers
from budgets.store.transaction import Transaction
from budgets.turns import admission
from budgets.turns.types import Admitted, Ask, Refusal, Reservation, Substitute
from spendgate.gateway import errors, going_cheaper
from spendgate.gateway.admit import quota
from spendgate.gateway.admit.lease import LEASE_SECONDS, Lease, void_if_opened
from spendgate.gateway.bound import counting
from spendgate.gateway.bound.sizing import Sizing
from spendgate.gateway.call_state import Call
from spendgate.gateway.read import clients
from spendgate.http import auth
from spendgate.http.bodies import caller_left

# How long a call queues for room that other calls have reserved. Most calls end well within this,
# and the SDKs wait 600 s for an answer.
BUSY_SECONDS = 240
# A coding agent's task ends when its retries run out, and a retry goes to the back of the queue.
CODING_AGENT_BUSY_SECONDS = 3600
# A caller that says how long it will wait queues for that long, but at least for this.
LEAST_BUSY_SECONDS = 10

Fit = Callable[[Transaction, list[Balance]], Reservation]


class _Forms:
    """A call's ask for a turn, and its form on a cheaper model if admission comes to want that."""

    def __init__(self, call: Call, wanted_cap: Callable[[Call], int], *, is_sent: bool) -> None:
        """An ask that is not for a call to be sent counts as no repeat."""
        self._id, self._wanted_cap, self._is_sent = new_id(), wanted_cap, is_sent
        self.asked = Sizing(call, wanted_cap=wanted_cap(call))
        self.cheaper: Sizing | None = None

    def ask(self) -> Ask:
        call = self.asked.call
        may_move = call.asked.adapt and not call.keeps_model
        substitute = Substitute(self._read_cheaper, self._tighten_cheaper) if may_move else None
        return self._ask_for(self.asked, substitute)

    def _ask_for(self, sizing: Sizing, substitute: Substitute | None = None) -> Ask:
        ask = _ask(sizing.call, sizing, self._id, substitute)
        return ask if self._is_sent else replace(ask, fingerprint=None)

    async def _read_cheaper(self, model: str) -> Ask | None:
        moved = await going_cheaper.to(self.asked.call, model)
        self.cheaper = Sizing(moved, wanted_cap=self._wanted_cap(moved)) if moved else None
        return self._ask_for(self.cheaper) if self.cheaper else None

    async def _tighten_cheaper(self) -> None:
        assert self.cheaper is not None
        await counting.tighten(self.cheaper.call)


async def admit(call: Call) -> Lease | errors.Error:
    """The lease is for the call as it is to be sent, which may be on a cheaper model."""
    # After a cut, only a cap twice as large is worth paying for the same start again.
    forms = _Forms(call, lambda each: 2 * each.cut_at, is_sent=True)
    turn = await _open_turn(call, forms.ask(), may_have_opened=lambda: forms.asked.has_run)
    if isinstance(turn, errors.Error):
        return turn
    sent = forms.cheaper if forms.cheaper and turn.model != call.worst.model else forms.asked
    return Lease(sent.call, turn, sent.bounds, has_lowered_cap=sent.has_lowered_cap)


async def admit_batch(call: Call, sizing: Fit, lease_seconds: int) -> Turn | errors.Error:
    ask = replace(_ask(call, sizing), kind="batch", ttl=lease_seconds)
    return await _open_turn(call, ask, may_have_opened=lambda: True)


async def _open_turn(
    call: Call, ask: Ask, may_have_opened: Callable[[], bool]
) -> Turn | errors.Error:
    try:
        answer = await _wait_for_turn(call, ask)
    except (Unavailable, asyncio.CancelledError):
        # The turn may have been committed just before the database went away, or the server
        # stopped. Left open, it would be charged when its lease runs out.
        if may_have_opened():
            void_if_opened(ask.id)
        raise
    except Rejected as rejected:
        if rejected.category not in ("run_ended", "stale_lease"):
            raise
        return errors.of_rejection(rejected, await _run_state(call))
    if isinstance(answer, Refusal):
        moved = f"The call went from {call.left} to its fallback, {call.upstream.provider}."
        return errors.of_refusal(call, answer, moved if call.left else "")
    return answer.turn


async def ask_for_whole_answer(call: Call, *, can_try_again: bool) -> Refusal | None:
    """After a cut: the budget's refusal, with its card, if the money is short of a whole answer.

    A second try that can wait for an owner needs no refusal, and nor does Codex, which makes its
    own. Either goes on if the money allows twice the cap.
    """
    if clients.is_codex(call.caller.request) or (can_try_again and call.wait_seconds):
        return None
    ask = _Forms(call, lambda each: each.worst.most_output(None), is_sent=False).ask()
    answer = await admission.request_turn(call.caller.key, ask)
    if isinstance(answer, Admitted):
        await void_if_opened(ask.id)
        return None
    return None if answer.is_busy else answer


def _ask(call: Call, sizing: Fit, id: str = "", substitute: Substitute | None = None) -> Ask:
    return Ask(
        id=id or new_id(),
        kind="gateway",
        ttl=LEASE_SECONDS,
        charge_on_expiry=True,
        provider=call.upstream.provider,
        model=call.worst.model,
        other_models=tuple(call.worst.models[1:]),
        fit=sizing,
        substitute=substitute,
        fingerprint=call.fingerprint,
        detected_labels=call.detected_labels,
        program=clients.name_of(call.caller.request),
        **{name: value for name, value in call.options.items() if name not in ("wait", "fit")},
    )


async def _wait_for_turn(call: Call, ask: Ask) -> Admitted | Refusal:
    caller, wait, has_left = call.caller, call.wait_seconds, False

    async def notice_hang_up() -> None:
        nonlocal has_left
        await caller_left(caller.request)
        has_left = True

    request_turn = partial(
        admission.request_turn, caller.key, ask, tighten=partial(counting.tighten, call)
    )
    with caller.share.place_to_wait(len(call.incoming.body)) as may_wait:
        if may_wait:
            busy_wait = _busy_seconds(call)
            answer = await request_turn(wait, busy_wait=busy_wait, caller_left=notice_hang_up)
        else:
            answer = await request_turn()
    if has_left:
        raise ClientDisconnect
    if may_wait or isinstance(answer, Admitted) or answer.is_final or not (wait or answer.is_busy):
        return answer
    # It wanted to wait, so it gets an answer that its client will retry.
    category = answer.category if answer.is_busy else "too_many_requests"
    message = f"{answer.message} It cannot wait, because {quota.WAITING.rule}."
    return replace(answer, category=category, message=message)


def _busy_seconds(call: Call) -> float:
    if clients.is_coding_agent(call.caller.request):
        return CODING_AGENT_BUSY_SECONDS
    return LEAST_BUSY_SECONDS if "wait" in call.options else BUSY_SECONDS


async def _run_state(call: Call) -> dict[str, Any] | None:
    def state(tx: Transaction) -> dict[str, Any] | None:
        parent = tx.turns.get(call.options.get("parent", ""))
        run = tx.runs.get(parent.run if parent else call.options.get("run", ""))
        return serializers.state(run) if run else None

    return await auth.read_as_key(call.caller.key, state)
