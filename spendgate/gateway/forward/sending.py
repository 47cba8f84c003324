"""Sends an admitted call, with the bounds that were reserved for it.

If the provider refuses something that the gateway added, the call is sent again in another form.
"""

import re
from functools import partial

from msgspec.structs import replace
from starlette.responses import Response

from spendgate.gateway.apis.base import Edit
from spendgate.gateway.bound.worst_case import Bounds
from spendgate.gateway.call_state import Call
from spendgate.gateway.forward import answers
from spendgate.gateway.forward.upstream import passed_on
from spendgate.gateway.forward.wire import Answer
from spendgate.gateway.read import bodies
from spendgate.gateway.usage.outcome import Outcome

# A cap of the gateway's own choosing is lowered as far as this, if the model cannot write so much.
LEAST_RETRIED_CAP = 2000

_ABOUT_THE_CAP = re.compile(rb"max_?(output|completion)?_?tokens", re.IGNORECASE)
# These limits are on the input and the cap together.
_ABOUT_THE_SUM = re.compile(rb"context.(length|window)|request too large", re.IGNORECASE)
_WINDOW = re.compile(rb"maximum context length is (\d{1,9}) tokens")
# The parts of the input, as OpenAI, vLLM and OpenRouter give them beside the window.
_INPUT = re.compile(
    rb"(\d{1,9}) (?:in the (?:messages|functions)|input tokens|of (?:text|image|tool) input)"
)
_UNKNOWN_FIELD = re.compile(
    rb"(unsupported|unknown|unrecognized) (parameter|field|request argument)|extra_forbidden",
    re.IGNORECASE,
)
# Not a part of a model's name, a date or a request's id.
_NUMBER = re.compile(rb"(?<![\w.-])\d{4,6}(?![\w-])")


async def send(call: Call, bounds: Bounds, outcome: Outcome) -> Answer | Response:
    """The start of the provider's answer, or the whole of its error."""
    upstream, asked, asking_for_usage = call.upstream, call.asked, call.asked.ask_for_usage
    is_cap_renamed = False
    while True:
        outcome.cap = bounds.cap if bounds.sets_cap else None
        body, edits = call.incoming.body, list[Edit]()
        if asking_for_usage:
            body = await bodies.off_the_loop_if_large(asking_for_usage, body, bodies.LARGE_TO_EDIT)
        if asked.write_bounds and (bounds.sets_cap or bounds.sets_uses):
            edits.append(partial(asked.write_bounds, bounds=bounds))
        if asked.rename_cap and is_cap_renamed:
            edits.append(asked.rename_cap)
        if bounds.sets_tier:
            edits.append(lambda content: content.update(service_tier="default"))
        request = passed_on(call.caller, call.target.path, body, asked.content_type)
        await upstream.prepare(request, edits)
        outcome.may_be_billed, outcome.status = True, 0
        response = await upstream.send(request)
        outcome.status = response.status
        if response.status < 300:
            outcome.first_byte_seconds = outcome.seconds
            return response

        outcome.may_be_billed = False
        with response:
            error = await answers.whole(upstream, response, call.caller.share)
        words = bytes(error.body)
        if asking_for_usage and response.status in (400, 422) and b"stream_options" in words:
            asking_for_usage = None
        elif not is_cap_renamed and _wants_other_name(call, outcome, words):
            is_cap_renamed = True
        elif cap := _cap_to_try(call, outcome, response.status, words):
            bounds = replace(bounds, cap=cap, sets_cap=True)
        elif asking_for_usage and response.status == 422:
            asking_for_usage = None
        else:
            return error


def _wants_other_name(call: Call, outcome: Outcome, words: bytes) -> bool:
    """Older servers refuse `max_completion_tokens`, and OpenAI's newer models ask for it."""
    is_gateways_field = outcome.cap and call.worst.cap is None
    if not (call.asked.rename_cap and is_gateways_field and outcome.status in (400, 422)):
        return False
    return b"max_completion_tokens" in words and bool(_UNKNOWN_FIELD.search(words))


def _cap_to_try(call: Call, outcome: Outcome, status: int, words: bytes) -> int | None:
    """The cap may be more than the model can write, if the gateway chose either of the two."""
    sent = outcome.cap or call.worst.cap
    is_callers_choice = call.worst.cap is not None and not call.instead_of
    if not sent or is_callers_choice or status not in (400, 413, 422, 429):
        return None
    outcome.longest_answer = 0
    outcome.has_small_window |= call.worst.cap is None and bool(_WINDOW.search(words))
    room = _room_in_window(words)
    if room is not None and room < sent and call.worst.cap is None:
        return room if room > 0 else None
    if not _ABOUT_THE_SUM.search(words):
        is_too_large = _ABOUT_THE_CAP.search(words) and not _UNKNOWN_FIELD.search(words)
        if status not in (400, 422) or not is_too_large:
            return None
        stated = (int(number) for number in _NUMBER.findall(words))
        outcome.longest_answer = max((n for n in stated if n < sent), default=0)
    # A cap of the caller's own is lowered only to a number that the provider has named.
    cap = outcome.longest_answer or (sent // 2 if call.worst.cap is None else 0)
    return cap if cap >= LEAST_RETRIED_CAP else None


def _room_in_window(words: bytes) -> int | None:
    """What the input leaves of the context window, if the error gives both."""
    window = _WINDOW.search(words)
    # A relay may quote the error a second time.
    parts = {part[0]: int(part[1]) for part in _INPUT.finditer(words)}
    return int(window[1]) - sum(parts.values()) if window and parts else None
