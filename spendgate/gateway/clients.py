"""Recognises the coding agents, which the gateway treats specially, by their User-Agent."""

from starlette.requests import Request

_CLAUDE_CODE = "claude-cli/"
_CODEX = "codex"
_OPENCODE = "opencode/"
_CODING_AGENTS = (_CLAUDE_CODE, _CODEX, _OPENCODE, "geminicli")


def is_coding_agent(request: Request) -> bool:
    return _user_agent(request).startswith(_CODING_AGENTS)


def is_claude_code(request: Request) -> bool:
    return _user_agent(request).startswith(_CLAUDE_CODE)


def is_opencode(request: Request) -> bool:
    return _user_agent(request).startswith(_OPENCODE)


def is_codex(request: Request) -> bool:
    return _user_agent(request).startswith(_CODEX)


def _user_agent(request: Request) -> str:
    return request.headers.get("user-agent", "").lower()
