"""What the product is measured against, and the provider behind its gateway."""

import os
import re
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import httpx
from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from benchmarks import model_calls
from tests.support.installation import ROOT
from tests.support.programs import Postgres, eventually, free_port, postgres_program

HOT_ROW = """
WITH spent AS (UPDATE total SET spent = spent + 21 WHERE id = 1 RETURNING spent)
INSERT INTO entry (amount) SELECT 21 FROM spent;
"""
nothing = FastAPI()


@nothing.post("/")
async def do_nothing() -> dict[str, str]:
    return {}


async def provider(scope: Scope, receive: Receive, send: Send) -> None:
    """Answers at once: with a stream if the body is an agent's, else with a small completion."""
    if scope["type"] != "http":
        return
    if len(await Request(scope, receive).body()) < 10_000:
        answer = Response(model_calls.COMPLETION, media_type="application/json")
        await answer(scope, receive, send)
        return
    headers = [(b"content-type", b"text/event-stream")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    for piece in model_calls.STREAM:
        await send({"type": "http.response.body", "body": piece, "more_body": True})
    await send({"type": "http.response.body"})


@asynccontextmanager
async def _session(app: Starlette) -> AsyncIterator[None]:
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(os.environ["UPSTREAM"], connector=connector) as session:
        app.state.session = session
        yield


async def _forward(request: Request) -> Response:
    async with request.app.state.session.post("/", data=await request.body()) as answer:
        return Response(await answer.read(), answer.status, media_type=answer.content_type)


pass_through = Starlette(
    routes=[Route("/{path:path}", _forward, methods=["POST"])], lifespan=_session
)


@contextmanager
def serving(app: str, upstream: str = "") -> Iterator[str]:
    """One of the applications above, in a process of its own. Yields its address."""
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", f"{__name__}:{app}", "--port", str(port)]
    command += ["--log-level", "error", "--no-access-log"]
    with subprocess.Popen(command, cwd=ROOT, env={"UPSTREAM": upstream}) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            eventually(lambda: httpx.post(url, trust_env=False), ignoring=httpx.TransportError)
            yield url
        finally:
            process.kill()


def pgbench(postgres: Postgres, clients: int, seconds: int) -> float:
    """Transactions per second, each one statement that updates one hot row and inserts another."""
    url = postgres.new_database()
    postgres.execute(
        "CREATE TABLE total (id int PRIMARY KEY, spent bigint); INSERT INTO total VALUES (1, 0);"
        "CREATE TABLE entry (id bigserial PRIMARY KEY, amount bigint)",
        url.rpartition("/")[2],
    )
    command = [postgres_program("pgbench"), "-n", f"-c{clients}", f"-T{seconds}", "-f-", url]
    done = subprocess.run(command, input=HOT_ROW, capture_output=True, text=True, check=True)
    return float(re.findall(r"tps = ([\d.]+)", done.stdout)[0])
