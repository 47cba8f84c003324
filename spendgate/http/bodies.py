"""Reads a request's body up to a limit, and notices when its caller hangs up."""

from starlette.requests import Request

from budgets.rules.errors import Rejected


async def read_body(request: Request, most: int) -> bytes:
    declared = request.headers.get("content-length", "")
    size, chunks = 0, []
    if not (declared.isdecimal() and int(declared) > most):
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > most:
                break
        else:
            return b"".join(chunks)
    raise Rejected("too_large", f"The body is over {most:,} bytes, which is the most.")


async def caller_left(request: Request) -> None:
    """Returns when the caller hangs up. The body must have been read."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
