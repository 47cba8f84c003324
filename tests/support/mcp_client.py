"""The official MCP client, for tests that are not coroutines."""

from contextlib import asynccontextmanager, contextmanager
from functools import partial

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Tools:
    def __init__(self, portal, client):
        self.call = partial(portal.call, client.call_tool)
        self.start = partial(portal.start_task_soon, client.call_tool)
        self.listing = portal.call(client.list_tools).tools


@asynccontextmanager
async def _client(url, headers, mode):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


@contextmanager
def connect(url, token, mode="auto", **headers):
    opening = _client(url, {"Authorization": f"Bearer {token}", **headers}, mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(opening) as client:
        yield Tools(portal, client)
