"""Closes the connections of clients that stop sending or stop reading.

Uvicorn times out only a connection that is idle between two requests. This relies on private parts
of its protocol, so pyproject.toml holds it to the minor version that the tests ran with.
"""

import asyncio
from http import HTTPStatus
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

# Each connection is checked this often. An unfinished request must have grown by this much.
CHECK_SECONDS = 15
LEAST_BYTES = 15_000
# A client that has taken none of its answer for this many checks has stopped reading.
MAX_UNREAD_CHECKS = 8
MAX_HEADER_BYTES = 1024 * 1024
# In a request's scope: a function that sends a part of a begun answer of no stated length, with no
# task. When it returns False the client is behind, and ASGI's `send` waits until it has caught up.
WRITE_NOW = "spendgate.write_now"


class TimedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._received = self._header_bytes = self._unsent = self._unread_checks = 0
        self._was_sending = True
        self._answering: RequestResponseCycle | None = None
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        super().connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        # Uvicorn tells only the latest request. If several were sent ahead, that is another one.
        if self._answering and not self._answering.response_complete:
            self._answering.disconnected = True
            self._answering.message_event.set()
        super().connection_lost(exc)

    def _start_asgi_task(self, cycle: RequestResponseCycle, app: Any) -> None:
        self._answering = cycle
        cast(dict[str, Any], cycle.scope)[WRITE_NOW] = self._write_now
        super()._start_asgi_task(cycle, app)

    def _write_now(self, part: bytes) -> bool:
        if part and not self.transport.is_closing():
            self.transport.write(b"%x\r\n%b\r\n" % (len(part), part))
        return not self.flow.write_paused

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)
        is_in_headers = self.cycle is None or self.cycle.scope is not self.scope
        self._header_bytes = self._header_bytes + len(data) if is_in_headers else 0
        if self._header_bytes > MAX_HEADER_BYTES:
            message = f"The headers are over {MAX_HEADER_BYTES:,} bytes, which is the most."
            self._refuse(HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, message)

    def on_response_complete(self) -> None:
        # The next request gets a whole interval of its own.
        self._was_sending = False
        super().on_response_complete()

    @property
    def is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _check(self) -> None:
        self._timer = self.loop.call_later(CHECK_SECONDS, self._check)
        unsent = self.transport.get_write_buffer_size()
        self._unread_checks = self._unread_checks + 1 if 0 < unsent == self._unsent else 0
        is_sending = self._waits_for_client()
        if self._unread_checks >= MAX_UNREAD_CHECKS:
            self.transport.abort()
        elif is_sending and self._was_sending and self._received < LEAST_BYTES:
            message = f"The request came at under {LEAST_BYTES:,} bytes in {CHECK_SECONDS} seconds."
            self._refuse(HTTPStatus.REQUEST_TIMEOUT, message)
        self._was_sending, self._received, self._unsent = is_sending, 0, unsent

    def _waits_for_client(self) -> bool:
        """False while the delay is the server's own, or the connection is idle between requests."""
        if self.timeout_keep_alive_task or self.flow.read_paused:
            return False
        if self.is_idle:
            return True
        return self.cycle.more_body and not self.cycle.waiting_for_100_continue

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        is_answered = self.cycle and self.cycle.scope is self.scope and self.cycle.response_started
        if not (is_answered or self.transport.is_closing()):
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\ncontent-type: text/plain\r\n"
            head += f"content-length: {len(message)}\r\nconnection: close\r\n\r\n"
            self.transport.write((head + message).encode())
        self.transport.close()
