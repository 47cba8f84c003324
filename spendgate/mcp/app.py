"""The /mcp endpoint: it checks the agent key, then hands the request to the SDK."""

import asyncio
from importlib import import_module

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from budgets.rules.errors import Rejected
from spendgate.api.routing import error
from spendgate.http import auth


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            key = await auth.key_for(auth.bearer_token(Request(scope)))
            await auth.read_as_key(key, lambda tx: None)
        except Rejected as rejected:
            await error(rejected.category, rejected.message)(scope, receive, send)
            return
        # The SDK is slow to import and large, so only a server that is asked for it loads it.
        tools = await asyncio.to_thread(import_module, "spendgate.mcp.server")
        await tools.serve({**scope, "auth": key}, receive, send)


mcp = Starlette(routes=[Route(path, _Endpoint()) for path in ("/mcp", "/mcp/")])
