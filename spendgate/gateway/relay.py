"""Passes an admitted call to the provider and its answer back, and ends the turn in every case."""

import asyncio
import errno
import logging
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field

import aiohttp
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from budgets.pricing.usage import get, label
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from spendgate.gateway import charges, conversations, errors, fingerprints, last_errors
from spendgate.gateway.bodies import off_the_loop_if_large
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.meters import decoded
from spendgate.gateway.turns import OpenTurn
from spendgate.gateway.upstreams import Headers, Upstream
from spendgate.http.bodies import caller_left

# Anthropic works on a request for up to an hour.
CALL_SECONDS = 65 * 60
# A caller often hangs up at the last word, a moment before the usage comes.
LINGER_SECONDS = 0.25
# Some of the providers behind OpenRouter finish an answer, and bill it, after a hang-up.
BILLS_AFTER_HANG_UP = ("openrouter",)

BROKEN = (aiohttp.ClientError, TimeoutError)
NEVER_SENT = (
    aiohttp.ClientConnectorError,
    aiohttp.ClientHttpProxyError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.InvalidURL,
)

log = logging.getLogger(__name__)


def unreachable(upstream: Upstream, cause: str) -> Rejected:
    # An aiohttp error's own text can hold the request's headers, and so the key.
    log.warning("A call to %s failed: %s", upstream.provider, cause)
    upstream.record_error(last_errors.for_failure(cause))
    return Rejected("provider_unreachable", f"The call to {upstream.provider} failed: {cause}.")


def failure(upstream: Upstream, error: Exception) -> Rejected:
    """What to tell the caller about one of the BROKEN errors."""
    if getattr(error, "errno", None) in (errno.EMFILE, errno.ENFILE):
        message = (
            "The server has run out of open files, and each call needs two. "
            "Raise its hard limit, such as `ulimit -Hn` or systemd's LimitNOFILE."
        )
        log.warning(message)
        return Rejected("unavailable", message)
    return unreachable(upstream, type(error).__name__)


async def whole(upstream: Upstream, response: aiohttp.ClientResponse) -> Response:
    """An answer that costs nothing: an error, or that of a free route."""
    if 300 <= response.status < 400:
        # The caller would follow it, with its own key.
        raise unreachable(upstream, "it answered with a redirect")
    answer = Response(upstream.without_key(await response.read()), response.status)
    answer.raw_headers += upstream.headers_of(response)
    return answer


@dataclass
class Relay:
    request: Request
    send: Send
    upstream: Upstream
    turn: OpenTurn
    call: Call
    # Whether the answer is expected as a stream, and then whether it is one.
    is_stream: bool = False
    # Azure's answers name the deployment, and only a header names the model behind it.
    served_model: str = ""
    started: float = field(default_factory=time.monotonic)
    has_answered: bool = False
    # The provider has sent all of its answer.
    is_complete: bool = False
    has_caller_left: bool = False
    # The provider could not be reached, or its connection broke.
    has_broken: bool = False
    why: str = "The connection to the provider broke."

    async def run(self, opening: Awaitable[aiohttp.ClientResponse]) -> None:
        self.is_stream = self.call.asks_for_stream
        try:
            async with asyncio.timeout(CALL_SECONDS) as deadline, await opening as response:
                self.served_model = response.headers.get("x-ms-served-model", "")
                if response.status >= 300:
                    await self._pass_error(response)
                elif response.content_type == "text/event-stream":
                    await self._pass_stream(response, deadline)
                else:
                    await self._pass_body(response)
        except BROKEN as error:
            self.has_broken = not self.has_caller_left
            if isinstance(error, NEVER_SENT):
                self.turn.end(None, has_failed=True)
            await self._charge()
            # Once it has begun, an answer that is left unfinished shows the caller the break.
            if not self.has_answered:
                raise failure(self.upstream, error) from None
        except asyncio.CancelledError:
            self.why = "The server stopped during the call."
            raise
        finally:
            self._end()

    async def _pass_error(self, response: aiohttp.ClientResponse) -> None:
        self.turn.end(None, has_failed=True)
        await self.turn.written()
        answer = await whole(self.upstream, response)
        answer.raw_headers += self._own_headers()
        error = get(decoded(bytes(answer.body)), "error")
        if response.status == 402 or self.upstream.dialect.is_out_of_credit(error):
            self.upstream.record_error("The account's credit or spend limit has run out.")
            run = await self.turn.pause_for_credit()
            answer.headers.update(errors.marks("credit_exhausted", run))
        elif response.status not in last_errors.CALLERS_MISTAKES:
            self.upstream.record_error(last_errors.for_status(response.status))
        self.has_answered = True
        await answer(self.request.scope, self.request.receive, self.send)

    async def _pass_body(self, response: aiohttp.ClientResponse) -> None:
        """A caller that hangs up stops no work here, so the answer is read for its usage."""
        self.is_stream, chunks = False, []
        is_plain = "content-encoding" not in response.headers
        await self._start(response, response.content_length if is_plain else None)
        while True:
            chunks.append(await response.content.readany())
            if response.content.at_eof():
                break
            await self._pass(chunks[-1])
        self.why = "The provider's answer had no usage."
        content = await off_the_loop_if_large(decoded, b"".join(chunks))
        self.is_complete = True
        await self._charge(self.call.meter.whole_answer(content))
        await self._pass(chunks[-1], more=False)

    async def _pass_stream(
        self, response: aiohttp.ClientResponse, deadline: asyncio.Timeout
    ) -> None:
        async def stop_when_caller_leaves() -> None:
            await caller_left(self.request)
            self.why, self.has_caller_left = "The caller hung up.", True
            if not (deadline.expired() or self.upstream.config.prices in BILLS_AFTER_HANG_UP):
                deadline.reschedule(asyncio.get_running_loop().time() + LINGER_SECONDS)

        self.is_stream, meter = True, self.call.meter
        await self._start(response, None)
        watching = asyncio.create_task(stop_when_caller_leaves())
        try:
            is_last = False
            while not is_last:
                chunk = await response.content.readany()
                is_last = response.content.at_eof()
                lines = meter.feed(chunk, is_last=is_last)
                if meter.error:
                    lines = self.upstream.without_key(lines)
                if (is_last or meter.has_ended) and not self.turn.has_ended:
                    self.why, self.is_complete = "The stream ended with no usage.", True
                    await self._charge()
                await self._pass(lines, more=not is_last)
        finally:
            watching.cancel()

    async def _charge(self, content: object = None) -> None:
        """Comes before the end of the answer, so that the caller's next step sees the cost."""
        self._end(content)
        error = self.call.meter.error if self.is_stream else get(content, "error")
        if self.upstream.dialect.is_out_of_credit(error):
            await self.turn.pause_for_credit()
        await self.turn.written()

    def _end(self, content: object = None) -> None:
        if self.turn.has_ended:
            return
        answer = self.call.meter.response if self.is_stream else content
        if self.served_model and isinstance(answer, dict):
            answer["model"] = self.served_model
        parts = charges.reported(self.turn, answer)
        if len(parts) == 1 and self.call.position:
            conversations.remember(
                self.call.position,
                parts[0],
                caches_unasked=self.call.caches_unasked,
                answer_id=label(answer, "id") if self.call.can_be_followed else "",
            )
        if self.call.can_be_followed and self.call.fingerprint:
            fingerprints.remember_calls(answer, self.call.fingerprint, self.turn.key_digest)
        has_failed = bool(self.call.meter.error or get(answer, "error"))
        cost: Cost | None
        if self.call.unreported and self.is_complete and not (parts or has_failed):
            cost = self.turn.prices.cost([self.call.unreported])
        elif self.is_stream:
            seconds = time.monotonic() - self.started
            cost = charges.for_stream(self.turn, self.call, parts, seconds, self.why)
        else:
            cost = charges.for_response(self.turn, content, parts, self.why)
        self.turn.end(cost, has_failed=has_failed or self.has_broken)

    def _own_headers(self) -> Headers:
        values = {
            b"x-spendgate-turn": self.turn.id,
            b"x-spendgate-fitted-cap": self.turn.bounds.cap,
            b"x-spendgate-fitted-searches": self.turn.bounds.searches,
        }
        return [(name, str(value).encode()) for name, value in values.items() if value is not None]

    async def _start(self, response: aiohttp.ClientResponse, length: int | None) -> None:
        headers = self.upstream.headers_of(response) + self._own_headers()
        if length is not None:
            headers.append((b"content-length", b"%d" % length))
        if self.is_stream:
            # Without this, nginx holds a stream back.
            headers.append((b"x-accel-buffering", b"no"))
        self.has_answered = True
        start = {"type": "http.response.start", "status": response.status, "headers": headers}
        await self.send(start)

    async def _pass(self, data: bytes, *, more: bool = True) -> None:
        await self.send({"type": "http.response.body", "body": data, "more_body": more})
