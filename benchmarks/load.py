"""Callers that cost so little that the server, on the same machine, is what gets measured."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from itertools import count, cycle
from urllib.parse import urlsplit

import uvloop

from budgets.rules.names import new_id

WARM_UP_SECONDS = 1
TURNS_PER_RUN = 50
FEW_ROLES, MANY_ROLES = 16, 10_000
SCENARIOS = 8
CUSTOMERS = 20


class Caller(asyncio.Protocol):
    """One connection that is kept alive. It counts its answers, and stops at any but a 2xx."""

    def __init__(self, key: str, number: int) -> None:
        self.key, self.number, self.answers, self.received = key.encode(), number, 0, b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, _, body = self.received.partition(b"\r\n\r\n")
        _, _, length = head.partition(b"content-length: ")
        if len(body) == int(length.partition(b"\r")[0]) if length else body.endswith(b"0\r\n\r\n"):
            self.received = b""
            if not self.answer.done():
                self.answer.set_result((head, body))

    async def post(self, path: bytes, body: bytes, headers: bytes = b"") -> None:
        self.answer = asyncio.get_running_loop().create_future()
        self.transport.write(
            b"POST %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n%s\r\n%s"
            % (path, self.key, len(body), headers, body)
        )
        head, answer = await self.answer
        if not head.startswith(b"HTTP/1.1 2"):
            raise RuntimeError(f"{path.decode()} answered {head[9:12].decode()}: {answer.decode()}")
        self.answers += 1


Play = Callable[[Caller], Awaitable[None]]


def turns(roles: int, seconds: list[float] | None = None) -> Play:
    """Each run has a role, a scenario, a customer and a session. `seconds` gets each ask's time."""
    runs = count()

    async def play(caller: Caller) -> None:
        while True:
            number, run = next(runs), new_id().encode()
            names = (number * 7919 % roles, number % SCENARIOS, run)
            place = b'"role":"role-%d","scenario":"scenario-%d","run":"%s"' % names
            place += b',"labels":{"customer":"c%d","session":"%s"}' % (number % CUSTOMERS, run)
            for _ in range(TURNS_PER_RUN):
                id, started = new_id().encode(), time.perf_counter()
                ask = b'{"id":"%s",%s,"reserve":{"usd":"0.03"},"fingerprint":"%s"}' % (
                    id,
                    place,
                    id,
                )
                await caller.post(b"/api/v1/turns", ask)
                if seconds is not None:
                    seconds.append(time.perf_counter() - started)
                cost = b'{"usage":{"usd":"0.021","tokens":1200}}'
                await caller.post(b"/api/v1/turns/%s/settle" % id, cost)

    return play


def calls(path: bytes, body: Callable[[int], bytes], seconds: list[float] | None = None) -> Play:
    """Gateway calls, in runs like those of `turns`. `body` is given each call's number."""
    runs, numbers = count(), count()

    async def play(caller: Caller) -> None:
        while True:
            number, run = next(runs), new_id().encode()
            headers = (
                b"X-Spendgate-Role: role-%d\r\nX-Spendgate-Scenario: scenario-%d\r\n"
                b"X-Spendgate-Run: %s\r\nX-Spendgate-Labels: customer=c%d,session=%s\r\n"
                % (number % FEW_ROLES, number % SCENARIOS, run, number % CUSTOMERS, run)
            )
            for _ in range(TURNS_PER_RUN):
                started = time.perf_counter()
                await caller.post(path, body(next(numbers)), headers)
                if seconds is not None:
                    seconds.append(time.perf_counter() - started)

    return play


def drive(
    url: str | list[str], key: str, callers: int, play: Play, watch: Callable[[Callable], object]
):
    """Keep the callers going while `watch` runs in a thread. It is given their count of answers.

    With several addresses, the callers are shared out among them.
    """
    addresses = [urlsplit(each) for each in ([url] if isinstance(url, str) else url)]

    async def main() -> object:
        loop = asyncio.get_running_loop()
        made = [Caller(key, number) for number in range(callers)]
        for caller, address in zip(made, cycle(addresses)):
            await loop.create_connection(lambda c=caller: c, address.hostname, address.port)
        tasks = [asyncio.create_task(play(caller)) for caller in made]
        watcher = loop.run_in_executor(None, watch, lambda: sum(c.answers for c in made))
        done, _ = await asyncio.wait([watcher, *tasks], return_when=asyncio.FIRST_COMPLETED)
        for task, caller in zip(tasks, made, strict=True):
            task.cancel()
            caller.transport.close()
        return done.pop().result()

    return uvloop.run(main())


def rate(url: str | list[str], key: str, callers: int, play: Play, seconds: float) -> float:
    """Answers per second."""

    def watch(answers: Callable[[], int]) -> float:
        time.sleep(WARM_UP_SECONDS)
        before, started = answers(), time.perf_counter()
        time.sleep(seconds)
        return (answers() - before) / (time.perf_counter() - started)

    return drive(url, key, callers, play, watch)


def median_ms(
    url: str, key: str, make_play: Callable[[list[float]], Play], seconds: float
) -> float:
    """The median time of one caller's requests."""
    times: list[float] = []
    rate(url, key, 1, make_play(times), seconds)
    return statistics.median(times[len(times) // 3 :]) * 1000
