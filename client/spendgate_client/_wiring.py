"""Points a command's model calls at the gateway, as sub-agents of the command's turn."""

import re
from collections.abc import Mapping
from pathlib import Path

from spendgate_client import _claude_code, _codex
from spendgate_client._http import Http
from spendgate_client._providers import GATEWAY_PATHS

LOOPBACK = re.compile(r"//(localhost|\[::1\])(?=[:/])")


def point_at_gateway(env: dict[str, str], http: Http) -> None:
    env.pop("ANTHROPIC_AUTH_TOKEN", None)
    for provider, path in GATEWAY_PATHS.items():
        env[f"{provider.upper()}_BASE_URL"] = http.url + path
        env[f"{provider.upper()}_API_KEY"] = http.key


def providers_on_gateway(http: Http, env: Mapping[str, str], command: list[str]) -> list[str]:
    """The providers whose gateway address is in the environment or on the command line."""
    found = []
    for provider in GATEWAY_PATHS:
        gateway = _comparable(f"{http.url}/{provider}")
        places = [env.get(f"{provider.upper()}_BASE_URL", ""), *command]
        if any(gateway in _comparable(place) for place in places):
            found.append(provider)
    return found


def add_headers(env: dict[str, str], provider: str, headers: Mapping[str, str]) -> None:
    """Both official SDKs, and Claude Code, send the headers in this variable."""
    variable = f"{provider.upper()}_CUSTOM_HEADERS"
    lines = [f"{name}: {value}" for name, value in headers.items()]
    env[variable] = "\n".join([*env.get(variable, "").splitlines(), *lines])


def override_own_settings(
    command: list[str], env: Mapping[str, str], headers: Mapping[str, str], private_folder: Path
) -> list[str]:
    """The command to run. The environment alone redirects neither Claude Code nor Codex."""
    match Path(command[0]).name:
        case "claude":
            return _claude_code.with_settings(command, env, private_folder)
        case "codex":
            return _codex.with_provider(command, env["OPENAI_BASE_URL"], headers)
    return command


def _comparable(text: str) -> str:
    return LOOPBACK.sub("//127.0.0.1", text.lower())
