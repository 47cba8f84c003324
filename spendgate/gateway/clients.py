"""Recognises the coding agents, which the gateway treats specially, by their User-Agent."""

from starlette.requests import Request

_CODEX = "codex"
_CODING_AGENTS = ("claude-cli/", _CODEX, "opencode/", "geminicli")


def is_coding_agent(request: Request) -> bool:
    return _user_agent(request).startswith(_CODING_AGENTS)


def is_codex(request: Request) -> bool:
    return _user_agent(request).startswith(_CODEX)


def _user_agent(request: Request) -> str:
    return request.headers.get("user-agent", "").lower()
