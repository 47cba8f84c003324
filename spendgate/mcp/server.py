"""Serves the tools over streamable HTTP, with the official SDK."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from pydantic_core import to_json, to_jsonable_python
from starlette.types import Receive, Scope, Send

from budgets.rules.errors import Rejected, suggestion
from spendgate.api.fields import MAX_BODY
from spendgate.mcp.tools import INSTRUCTIONS, TOOLS, call

Context = ServerRequestContext[Any, Any]


async def _list_tools(_: Context, __: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=tool.arguments.model_json_schema(),
            annotations=types.ToolAnnotations(
                read_only_hint=name == "budget_status",
                destructive_hint=name == "budget_set",
                open_world_hint=False,
            ),
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


async def _call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    assert context.request is not None
    if params.name not in TOOLS:
        message = f"There is no such tool. {suggestion(params.name[:60], TOOLS)}"
        raise MCPError(types.INVALID_PARAMS, message)
    try:
        data = await call(context.request.auth, params.name, params.arguments or {})
    except Rejected as rejected:
        text = f"Refused ({rejected.category}), and nothing has changed. {rejected.message}"
        data = {"error": {"category": rejected.category, "message": rejected.message}}
        content = types.TextContent(text=text)
        return types.CallToolResult(content=[content], structured_content=data, is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=to_json(data).decode())],
        structured_content=to_jsonable_python(data),
    )


_server: Server[Any] = Server(
    "spendgate",
    version="1",
    instructions=INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    """Nothing outlives a request, so any process can answer the next one."""
    own = urlsplit(settings.SPENDGATE_URL)
    # Any Host will do, as it does for the API: a page that rebinds a name to us has no key.
    security = TransportSecuritySettings(
        validate_host=False, allowed_origins=[f"{own.scheme}://{own.netloc}"]
    )
    manager = StreamableHTTPSessionManager(
        _server,
        stateless=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        security_settings=security,
        max_request_body_size=MAX_BODY,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
