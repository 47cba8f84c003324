"""The metering gateway. Only the routes named here reach a provider."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from budgets.rules.errors import Invalid, Rejected
from spendgate.gateway import calls, errors, turns, upstreams
from spendgate.gateway.dialects import DIALECTS
from spendgate.gateway.upstreams import Upstream
from spendgate.http import auth


class Gateway(Starlette):
    """Starlette is here for its lifespan. Calls go around its routing and middleware."""

    def __init__(self) -> None:
        super().__init__(lifespan=self._lifespan)
        self._upstreams: dict[str, Upstream] = {}

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        async with upstreams.connected() as self._upstreams:
            yield
            await turns.finish_writing()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            answer = await self._serve(request, send)
        except Rejected as rejected:
            dialect = DIALECTS[scope["path"].split("/")[1]]
            answer = errors.answer(
                request, dialect, rejected.category, rejected.message, field=rejected.field
            )
        except ClientDisconnect:
            return
        if answer:
            await answer(scope, receive, send)

    async def _serve(self, request: Request, send: Send) -> Response | None:
        token = _token(request)
        key = await auth.key_for(token)
        method, path = request.method, request.scope["path"]
        side = path.split("/")[1]
        if not (upstream := self._upstreams.get(side)):
            message = f"The {side} gateway is off. Set SPENDGATE_{side.upper()}_KEY on the server."
            raise Rejected("not_found", message)
        if token in unquote(request.scope["query_string"]):
            raise Invalid("must not hold the agent key", field="query")
        target = upstream.dialect.find(method, path.removeprefix(f"/{side}/"))
        if target is None:
            routes = ", ".join(f"POST /{side}/{name}" for name in upstream.dialect.metered_paths())
            message = f"{method} {path[:200]} is not supported. The metered routes are {routes}."
            raise Rejected("not_found", message)
        return await calls.serve(request, send, upstream, target, key, token)


def _token(request: Request) -> str:
    """A client may send both headers, one of them with some other key."""
    bearer, plain = auth.bearer_token(request), request.headers.get("x-api-key", "")
    return plain if plain and not bearer.startswith("sg_") else bearer


gateway = Gateway()
