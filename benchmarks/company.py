"""A company's coding agents, each with a long conversation and a slow stream, against nginx."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median, quantiles
from urllib.parse import urlsplit

import uvloop

from benchmarks import peers
from benchmarks.figures import Figure
from benchmarks.model_calls import SOURCE
from benchmarks.paced_provider import EVENTS, LAST_CHUNK, SECONDS_BETWEEN
from benchmarks.processes import processor_seconds, resident_mb
from benchmarks.rig import rig
from tests.support.programs import Postgres, free_port

AGENTS, SECONDS, FILES_READ = 400, 30, 100
MOST_PROCESSOR, MOST_FIRST_BYTE, LEAST_CALLS, MOST_MB = 2.5, 10, 0.98, 250
SENT_AT = re.compile(rb"<([\d.]+)>")


@dataclass
class Seen:
    """What the agents saw of one relay, and what it cost. Times are in milliseconds."""

    first_bytes: list[float] = field(default_factory=list)
    event_delays: list[float] = field(default_factory=list)
    processor_for_a_call: float = 0


def coding_agents(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    port = free_port()
    command = [sys.executable, "-m", "benchmarks.paced_provider", str(port)]
    with peers.running(command, port) as provider:
        with peers.nginx(provider.url) as nginx:
            theirs = play(f"{nginx.url}/v1/messages", "", nginx.pid)
        upstream = {"SPENDGATE_ANTHROPIC_URL": provider.url, "SPENDGATE_ANTHROPIC_KEY": peers.KEY}
        with rig(postgres if on_postgres else None, **upstream) as made:
            server = made.serve()
            pids = [server.popen.pid, *server.children]
            ours = play(f"{server.url}/anthropic/v1/messages", made.key, server.popen.pid)
            size, with_supervisor = resident_mb(*server.children), resident_mb(*pids)

    times = ours.processor_for_a_call, theirs.processor_for_a_call
    yield _against("{:.1f} ms of processor time for a call, nginx {:.1f}", *times, MOST_PROCESSOR)
    times = median(ours.first_bytes), median(theirs.first_bytes)
    yield _against("{:.1f} ms to the first byte, nginx {:.1f}", *times, MOST_FIRST_BYTE)
    calls = len(ours.first_bytes), len(theirs.first_bytes)
    slowest = "; at the 99th percentile, first byte {:.0f} ms and {:.0f}, event {:.1f} and {:.1f}"
    tails = [_99th(each.first_bytes) for each in (ours, theirs)]
    tails += [_99th(each.event_delays) for each in (ours, theirs)]
    text = "{:,} calls, nginx {:,}".format(*calls) + slowest.format(*tails)
    yield Figure(text, f"{LEAST_CALLS:.0%} of its calls", calls[0] >= LEAST_CALLS * calls[1])
    text = f"{size:.0f} MB, {with_supervisor:.0f} MB with the supervisor"
    yield Figure(text, f"under {MOST_MB} MB", size < MOST_MB)


def play(url: str, key: str, pid: int) -> Seen:
    seen, before = Seen(), processor_seconds(pid)

    async def all_agents() -> None:
        body, end = _conversation(), time.monotonic() + SECONDS
        await asyncio.gather(*(_work(url, key, n, body, end, seen) for n in range(AGENTS)))

    uvloop.run(all_agents())
    seen.processor_for_a_call = (processor_seconds(pid) - before) * 1000 / len(seen.first_bytes)
    return seen


async def _work(url: str, key: str, number: int, body: bytes, end: float, seen: Seen) -> None:
    """One agent. Their starts are spread over the length of one answer."""
    await asyncio.sleep(number / AGENTS * EVENTS * SECONDS_BETWEEN)
    to = urlsplit(url)
    reader, writer = await asyncio.open_connection(to.hostname, to.port)
    head = (
        f"POST {to.path} HTTP/1.1\r\nhost: {to.netloc}\r\nauthorization: Bearer {key}\r\n"
        "content-type: application/json\r\nanthropic-version: 2023-06-01\r\n"
        f"user-agent: claude-cli/2.1.358\r\nx-claude-code-session-id: session-{number}\r\n"
    )
    while time.monotonic() < end:
        own = body.replace(b"AGENT", b"%d" % number).replace(b"NEWS", b"%f" % time.monotonic())
        started = time.monotonic()
        writer.write(f"{head}content-length: {len(own)}\r\n\r\n".encode() + own)
        answer = await reader.readuntil(b"\r\n\r\n")
        assert answer.startswith(b"HTTP/1.1 200"), answer + await reader.read(500)
        seen.first_bytes.append((time.monotonic() - started) * 1000)
        while not answer.endswith(LAST_CHUNK):
            part = await reader.read(65536)
            assert part, "A stream was cut."
            if sent := SENT_AT.search(part):
                seen.event_delays.append((time.monotonic() - float(sent[1])) * 1000)
            answer = answer[-len(LAST_CHUNK) :] + part
    writer.close()


def _conversation() -> bytes:
    """About 400 KB. Each agent has a task of its own, and each call a last result of its own."""
    messages: list[dict] = [{"role": "user", "content": "Do task AGENT."}]
    for n in range(1, FILES_READ + 1):
        call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"path": f"{n}.py"}}
        text = f"{n} {SOURCE[:3700]}{'NEWS' if n == FILES_READ else ''}"
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        messages += [
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result]},
        ]
    tools = [{"name": "Read", "input_schema": {"type": "object"}}]
    model = {"model": "claude-sonnet-4-6", "max_tokens": 64000, "stream": True}
    return json.dumps({**model, "tools": tools, "messages": messages}).encode()


def _against(words: str, ours: float, theirs: float, most: float) -> Figure:
    text = f"{words.format(ours, theirs)}: {ours / theirs:.3g}×"
    return Figure(text, f"at most {most}×", ours <= most * theirs)


def _99th(times: list[float]) -> float:
    return quantiles(times, n=100)[-1]
