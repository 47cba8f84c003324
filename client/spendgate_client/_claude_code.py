"""What `spendgate-exec` knows of Claude Code: the cost that it prints, and how to redirect it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from spendgate_client._costs import CostOptions
from spendgate_client._errors import invalid
from spendgate_client._http import Json
from spendgate_client._printed import MAX_BYTES, PrintedJson, sum_of_counts

__all__ = ["MAX_BYTES", "Results", "with_settings"]

COST = "total_cost_usd"
TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
MODEL_TOKENS = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")
# Each of these sends Claude Code to a cloud's own address, whatever its base URL is.
CLOUD_SWITCHES = tuple(
    f"CLAUDE_CODE_USE_{cloud}"
    for cloud in (
        "ANTHROPIC_AWS",
        "ANTHROPIC_GOOGLE_CLOUD",
        "BEDROCK",
        "FOUNDRY",
        "MANTLE",
        "VERTEX",
    )
)


class Results(PrintedJson):
    """The results that `--output-format json` or `stream-json` prints."""

    def __init__(self) -> None:
        super().__init__(COST)

    def costs(self, *, per_call: bool, leaving_out: Sequence[str] = ()) -> list[CostOptions]:
        """One for each result. Its amounts are its session's running totals, unless `per_call`."""
        results = [r for r in self._results() if r.get("session_id") not in leaving_out]
        return [_cost(result, per_call) for result in results]

    @property
    def has_called_a_model(self) -> bool:
        """A resumed session prints its earlier total even if every new call was refused."""
        return any(sum_of_counts(result.get("usage"), TOKENS) for result in self._results())

    @property
    def sessions(self) -> set[str]:
        ids = [result.get("session_id") for result in self._results()]
        return {id for id in ids if isinstance(id, str)}

    def _results(self) -> list[Json]:
        return [m for m in self.messages() if m.get("type") == "result" and COST in m]


def _cost(result: Json, per_call: bool) -> CostOptions:
    session = None if per_call else result.get("session_id")
    cost: CostOptions = {"usd": result[COST], "session": session, "provider": "anthropic"}
    # `modelUsage` covers what the dollars do: sub-agents, and the session's earlier calls.
    # `usage` has only what the main agent used in this call.
    by_model = result.get("modelUsage")
    if not (by_model and isinstance(by_model, dict)):
        return cost | {"tokens": sum_of_counts(result.get("usage"), TOKENS)}
    tokens = sum(sum_of_counts(usage, MODEL_TOKENS) for usage in by_model.values())
    return cost | {"tokens": tokens, "session_tokens": bool(session)}


def with_settings(command: list[str], env: Mapping[str, str], private_folder: Path) -> list[str]:
    """The command, with settings that hold it to the address, key and headers in `env`.

    The user's and the project's settings beat the environment, and `--settings` beats them.
    It is given as a file, because every user of the machine can read a command line.
    """
    arguments, settings = _take_settings(command[1:])
    forced = {name: env[name] for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS")}
    forced |= dict.fromkeys(("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), env["ANTHROPIC_API_KEY"])
    forced |= dict.fromkeys(CLOUD_SWITCHES, "")
    settings |= {"env": settings.get("env", {}) | forced, "apiKeyHelper": ""}
    path = private_folder / "settings.json"
    path.write_text(json.dumps(settings))
    return [command[0], "--settings", str(path), *arguments]


def _take_settings(arguments: list[str]) -> tuple[list[str], Json]:
    """Claude Code reads only one `--settings`, so the caller's own have to join ours."""
    kept, given, rest = [], "{}", iter(arguments)
    for argument in rest:
        if argument == "--":
            kept += [argument, *rest]
        elif argument == "--settings":
            given = next(rest, "")
        elif argument.startswith("--settings="):
            given = argument.removeprefix("--settings=")
        else:
            kept.append(argument)
    try:
        settings = json.loads(given if given.lstrip().startswith("{") else Path(given).read_bytes())
    except (OSError, ValueError) as error:
        raise invalid("--settings", f"cannot be read ({error})") from None
    if not (isinstance(settings, dict) and isinstance(settings.get("env", {}), dict)):
        raise invalid("--settings", 'must be a JSON object, and so must its "env"')
    return kept, settings
