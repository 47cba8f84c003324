"""One HTTP/1.1 connection to a provider, and the answer that is coming on it.

A client library wakes a task for each event of a stream, which costs more than passing the event
on does. Here the event loop hands each part straight to whoever pours the answer.
"""

import asyncio
import zlib
from collections.abc import Callable
from typing import Self, cast

import httptools

Headers = list[tuple[bytes, bytes]]

# For headers, and for those that may follow a body. The parser keeps each until it ends.
MAX_HEAD_BYTES = 256 * 1024
# The provider is not read from while this much of its answer has not been taken.
MAX_UNTAKEN_BYTES = 256 * 1024
# For all that one read from the socket unpacks to.
MAX_UNPACKED_AT_ONCE = 32 * 1024 * 1024

_NOT_HTTP = "Its answer was not HTTP that can be read."


class Broken(Exception):
    """Its text is a sentence for people, and never holds anything that was sent or received."""


class Answer:
    """It is returned once its headers have come. End it with `release`, or use it in a `with`."""

    def __init__(self, wire: "Wire") -> None:
        self.status = 0
        # With their names in lower case.
        self.headers: Headers = []
        self._wire = wire
        self._untaken = bytearray()
        self._has_all = False
        self._error: Broken | None = None
        self._take: Callable[[bytes], bool] | None = None
        self._taking_error: Exception | None = None
        self._news: asyncio.Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def header(self, name: bytes) -> str:
        return next((value.decode("latin-1") for n, value in self.headers if n == name), "")

    @property
    def content_type(self) -> str:
        return self.header(b"content-type").partition(";")[0].strip().lower()

    @property
    def is_read(self) -> bool:
        return self._has_all and not self._untaken

    async def read(self) -> bytes:
        """The next part of the body, which is empty only at its end."""
        while not (self._untaken or self._has_all):
            await self.wait()
        return self._untaken_part()

    async def pour(self, take: Callable[[bytes], bool]) -> None:
        """Give `take` each part of the body as it comes, until it returns False or all is read."""
        self._take = take
        try:
            self.add(self._untaken_part())
            while self._take is not None and not self.is_read:
                await self.wait()
        finally:
            self._take = None
        if self._taking_error:
            raise self._taking_error

    def release(self) -> None:
        """An answer that has not all come is cut off, which tells the provider to stop."""
        if self._wire.answer is self:
            self._wire.close()

    async def wait(self) -> None:
        if self._error:
            raise self._error
        self._news = asyncio.get_running_loop().create_future()
        await self._news

    def add(self, part: bytes, *, is_last: bool = False, error: Broken | None = None) -> None:
        """The wire calls it once for each read from its socket."""
        if not self._take:
            self._untaken += part
        elif part:
            try:
                if not self._take(part):
                    self._take = None
            except Exception as taking_error:
                self._taking_error, self._take = taking_error, None
        if self._take and not (is_last or error):
            # It is being poured, and whoever pours has nothing to do.
            return
        self._has_all, self._error = self._has_all or is_last, self._error or error
        if len(self._untaken) > MAX_UNTAKEN_BYTES and not is_last:
            self._wire.transport.pause_reading()
        if self._news and not self._news.done():
            self._news.set_result(None)

    def _untaken_part(self) -> bytes:
        part, self._untaken = bytes(self._untaken), bytearray()
        if len(part) > MAX_UNTAKEN_BYTES and self._wire.answer is self:
            self._wire.transport.resume_reading()
        return part


class Wire(asyncio.Protocol):
    """It carries one request at a time. The methods named `on_…` are for httptools."""

    transport: asyncio.Transport

    def __init__(self, when_free: Callable[["Wire"], None]) -> None:
        self.answer: Answer | None = None
        self._when_free = when_free
        self._can_write = asyncio.Event()
        self._can_write.set()

    def begin(self) -> Answer:
        self._parser = httptools.HttpResponseParser(self)
        self._head_bytes, self._is_complete = 0, False
        self._unpacker: zlib._Decompress | None = None
        # What the latest read from the socket has had of the body.
        self._parts: list[bytes] = []
        # A connection is not used again if the answer came before the whole request had gone.
        self.has_sent_all = False
        self.answer = self._answer = Answer(self)
        return self.answer

    async def write(self, part: bytes) -> None:
        await self._can_write.wait()
        if self.answer:
            self.transport.write(part)

    def close(self) -> None:
        self.answer = None
        self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def pause_writing(self) -> None:
        self._can_write.clear()

    def resume_writing(self) -> None:
        self._can_write.set()

    def data_received(self, data: bytes) -> None:
        if not (answer := self.answer):
            return self.close()
        self._head_bytes += len(data)
        self._may_unpack = MAX_UNPACKED_AT_ONCE
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            if isinstance(error.__context__, Broken):
                return self._fail(answer, str(error.__context__))
            if not self._is_complete:
                return self._fail(answer, _NOT_HTTP)
            self._keeps_alive = False
        if self._head_bytes > MAX_HEAD_BYTES and not self._is_complete:
            return self._fail(answer, "Its headers did not end.")
        if not answer.status:
            return None
        part, self._parts = b"".join(self._parts), []
        if self._is_complete:
            self.answer = None
            is_clean = self.has_sent_all and not self.transport.get_write_buffer_size()
            if self._keeps_alive and is_clean:
                self.transport.resume_reading()
                self._when_free(self)
            else:
                self.close()
        return answer.add(part, is_last=self._is_complete)

    def connection_lost(self, exc: Exception | None) -> None:
        self._can_write.set()
        if answer := self.answer:
            has_length = answer.header(b"content-length") or answer.header(b"transfer-encoding")
            is_half_unpacked = self._unpacker and not self._unpacker.eof
            if answer.status and not (has_length or exc or is_half_unpacked):
                self.answer = None
                answer.add(b"", is_last=True)
            else:
                self._fail(answer, "It closed the connection before its answer was complete.")

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self._answer.status:
            self._answer.headers.append((name.lower(), value))

    def on_headers_complete(self) -> None:
        answer, status = self._answer, self._parser.get_status_code()
        if status < 200:
            answer.headers.clear()
        elif status > 599:
            raise Broken(_NOT_HTTP)
        elif not answer.status:
            answer.status = status
            # Some relays pack an answer though they were asked not to.
            packing = answer.header(b"content-encoding").lower()
            if packing in ("gzip", "deflate"):
                self._unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
            elif packing in ("br", "zstd"):
                raise Broken(f"Its answer was packed with {packing}, which was not asked for.")

    def on_body(self, part: bytes) -> None:
        self._head_bytes = 0
        if self._unpacker:
            part = self._unpacker.decompress(part, self._may_unpack + 1)
            self._may_unpack -= len(part)
            if self._may_unpack < 0:
                raise Broken("Its answer unpacks to too much.")
            if self._unpacker.unused_data:
                # The unpacker would keep all that follows its end.
                raise Broken(_NOT_HTTP)
        if not self._is_complete:
            self._parts.append(part)

    def on_message_complete(self) -> None:
        if self._answer.status:
            self._is_complete, self._keeps_alive = True, self._parser.should_keep_alive()

    def _fail(self, answer: Answer, cause: str) -> None:
        self.close()
        answer.add(b"".join(self._parts), error=Broken(cause))
