"""What `spendgate-exec` knows of Codex: the usage that it prints, and how to redirect it."""

import json
from collections.abc import Mapping

from spendgate_client._costs import CostOptions
from spendgate_client._printed import PrintedJson, sum_of_counts

# Not "spendgate", so that nothing of a provider in the user's own config.toml is mixed in.
PROVIDER = "spendgate_exec"


class Events(PrintedJson):
    """The events that `codex exec --json` prints. They count tokens, and name no price or model."""

    def __init__(self) -> None:
        super().__init__("thread.started", "turn.completed")

    def costs(self) -> list[CostOptions]:
        """Each count is its thread's running total, across resumes."""
        costs: list[CostOptions] = []
        thread = None
        for event in self.messages():
            if event.get("type") == "thread.started":
                thread = event.get("thread_id")
            elif event.get("type") == "turn.completed":
                tokens = sum_of_counts(event.get("usage"), ("input_tokens", "output_tokens"))
                cost: CostOptions = {"tokens": tokens, "provider": "openai"}
                costs.append(cost | {"session": thread, "session_tokens": bool(thread)})
        return costs


def with_provider(command: list[str], base_url: str, headers: Mapping[str, str]) -> list[str]:
    """The command, with options that choose the gateway. Its key is read from the environment."""
    table = f"model_providers.{PROVIDER}"
    settings = {
        "model_provider": PROVIDER,
        f"{table}.name": "Spendgate",
        f"{table}.base_url": base_url,
        f"{table}.env_key": "SPENDGATE_KEY",
        f"{table}.wire_api": "responses",
    }
    settings |= {f"{table}.http_headers.{name}": value for name, value in headers.items()}
    options = [f"--config={name}={json.dumps(value)}" for name, value in settings.items()]
    # They go last, because a later option beats an earlier one.
    end = command.index("--") if "--" in command else len(command)
    return [*command[:end], *options, *command[end:]]
