"""Serves the dashboard on a few threads of its own, none of which ever waits for a client."""

from contextlib import suppress
from typing import Any

from a2wsgi import WSGIMiddleware
from django.conf import settings
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse
from starlette.types import Message, Receive, Scope, Send

from budgets.rules.errors import Rejected
from spendgate.dashboard.common import errors
from spendgate.http.bodies import read_body

PAGE_THREADS = 8
DOWNLOAD_THREADS = 2


class Pages:
    """The threads keep their database connections, and people never crowd out agents."""

    def __init__(self, django: Any) -> None:
        # With no bound on the queue, a thread hands its whole page over and moves on.
        self._pages: Any = WSGIMiddleware(django, workers=PAGE_THREADS, send_queue_size=0)
        # A download can be too large for memory, so it goes at its reader's pace, on other threads.
        self._downloads: Any = WSGIMiddleware(django, workers=DOWNLOAD_THREADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            try:
                body = await read_body(
                    Request(scope, receive), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
                )
            except Rejected as rejected:
                page = errors.page(413, "That is too large", rejected.message)
                await HTMLResponse(page.content, page.status_code)(scope, receive, send)
                return

            async def whole_body() -> Message:
                return {"type": "http.request", "body": body}

            threads = self._downloads if scope["path"].endswith(".csv") else self._pages
            await threads(scope, whole_body, send)
