"""Finds a coding agent's session and project in what it sends anyway.

Only a repository's name is kept, never its path or its address, which may hold a password.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from starlette.requests import Request

from budgets.rules.errors import Invalid
from budgets.rules.labels import MAX_LABEL_VALUE, Labels
from budgets.rules.names import clean_name
from spendgate.gateway.read import clients, messages

_CLAUDE_FOLDER = re.compile(r"^(?: - Primary w|W)orking directory: (.+)$", re.MULTILINE)
_CLAUDE_COMPACTS = "create a detailed summary of the conversation"
_CODEX_FOLDER = re.compile(r"<environment_context>\s*<cwd>(.+?)</cwd>")
# Claude Code keeps a repository's work trees inside it, each under a made-up name.
_WORK_TREE = re.compile(r"[/\\]\.claude[/\\]worktrees[/\\].*")
# These fields are no part of any API, so a new version of an agent may give them any shape.
_UNEXPECTED_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def detect(request: Request, content: dict[str, Any]) -> Labels:
    """The labels `session` and `project`. One that cannot be found or stored is left out."""
    if not clients.is_coding_agent(request):
        return {}
    session, project = "", ""
    with suppress(*_UNEXPECTED_SHAPE):
        if clients.is_claude_code(request):
            session = request.headers.get("x-claude-code-session-id", "")
            project = _claude_project(content)
        elif clients.is_codex(request):
            session = request.headers.get("session-id") or request.headers.get("session_id", "")
            project = _codex_repository(request) or _codex_folder(content)
        elif clients.is_opencode(request):
            session = request.headers.get("x-session-id", "")
    labels = {}
    for name, value in (("session", session), ("project", project)):
        with suppress(Invalid):
            labels[name] = clean_name(value, MAX_LABEL_VALUE)
    return labels


def typed_command(request: Request, content: dict[str, Any]) -> str:
    """Claude Code drops a refused /compact, which only the request's last words mark."""
    if clients.is_claude_code(request):
        with suppress(*_UNEXPECTED_SHAPE):
            said = [each for each in content["messages"][-3:] if each["role"] == "user"]
            if any(_CLAUDE_COMPACTS in text[:2000] for text in _texts(said[-1]["content"])):
                return "/compact"
    return ""


def _claude_project(call: dict[str, Any]) -> str:
    # Only in system text: the same words in a user's message or a tool's result are prompt text.
    contents = [call.get("system", "")]
    contents += [message["content"] for message in messages.of_system(call)]
    for content in contents:
        for text in _texts(content):
            if found := _CLAUDE_FOLDER.search(text):
                return _last_part(_WORK_TREE.sub("", found[1]))
    return ""


def _codex_repository(request: Request) -> str:
    # Starlette reads a header as Latin-1, and this one is UTF-8.
    metadata = request.headers.get("x-codex-turn-metadata", "{}").encode("latin-1")
    for path, workspace in json.loads(metadata).get("workspaces", {}).items():
        origin = workspace.get("associated_remote_urls", {}).get("origin", "")
        return _repository_at(origin) or _last_part(path)
    return ""


def _repository_at(remote: str) -> str:
    # Whatever comes before the last "@" may be a password, even one with "/" or "#" in it.
    without_user = remote.rpartition("@")[2]
    host_and_path = without_user.rpartition("://")[2].replace(":", "/")
    path = urlsplit(f"//{host_and_path}").path
    return _last_part(unquote(path)).removesuffix(".git")


def _codex_folder(call: dict[str, Any]) -> str:
    """Outside a repository, Codex names its folder in a message of its own."""
    for item in call["input"]:
        if item.get("role") == "user":
            for text in _texts(item["content"]):
                if found := _CODEX_FOLDER.match(text):
                    return _last_part(found[1])
    return ""


def _texts(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    else:
        yield from (block.get("text", "") for block in content)


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]
