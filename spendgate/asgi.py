"""One application on one port: FastAPI for agents, Django for people."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from starlette.applications import Starlette
from starlette.types import ASGIApp, Receive, Scope, Send

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "spendgate.settings")
# A few threads that keep their connections serve the pages, so people never crowd out agents.
pages: Any = WSGIMiddleware(get_wsgi_application(), workers=8)  # type: ignore[arg-type]

from budgets.store.writer import writer  # noqa: E402
from spendgate.api.app import api  # noqa: E402
from spendgate.gateway.app import gateway  # noqa: E402
from spendgate.mcp.app import mcp  # noqa: E402
from spendgate.runtime.background import Background  # noqa: E402

# By the first segment of the path.
DOORS: dict[str, ASGIApp] = {
    "api": api,
    "healthz": api,
    "metrics": api,
    "openai": gateway,
    "anthropic": gateway,
    "via": gateway,
    "mcp": mcp,
}


@asynccontextmanager
async def _lifespan(_: Starlette) -> AsyncIterator[None]:
    background = Background(works=not settings.REDIS_URL)
    writer.start()
    background.start()
    async with AsyncExitStack() as stack:
        for door in (gateway, mcp):
            await stack.enter_async_context(door.router.lifespan_context(door))
        yield
    await writer.stop()
    background.stop()


_lifetime = Starlette(lifespan=_lifespan)


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        await _lifetime(scope, receive, send)
    else:
        await DOORS.get(scope["path"][1:].partition("/")[0], pages)(scope, receive, send)
