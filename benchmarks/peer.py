"""LiteLLM's proxy with a provider budget on Redis, as a peer to measure the gateway against."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
import yaml

from tests.support.programs import Redis, eventually, free_port

KEY = "sk-made-up-benchmark-key"
# Without these it fetches data from the internet, and reports to it.
OFFLINE = (
    "LITELLM_TELEMETRY_DISABLED",
    "AWS_EC2_METADATA_DISABLED",
    "LITELLM_LOCAL_MODEL_COST_MAP",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS",
    "LITELLM_LOCAL_BLOG_POSTS",
    "LITELLM_LOCAL_POLICY_TEMPLATES",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS",
)


def program() -> str:
    """Its command, which `make bench-peer` installs and names. Empty if there is none."""
    return os.environ.get("BENCH_LITELLM", "")


@contextmanager
def serving(provider: str) -> Iterator[tuple[str, int]]:
    """One worker in front of the provider. Yields its address and its process id."""
    if Path("/proc/net/route").read_text().splitlines()[1:]:
        raise SystemExit("LiteLLM runs only where there is no network. Use make bench-peer.")
    with closing(Redis()) as redis, tempfile.TemporaryDirectory() as home:
        config, port = Path(home, "config.yaml"), free_port()
        config.write_text(yaml.safe_dump(_config(provider, redis.port)))
        command = [program(), "--config", config, "--host", "127.0.0.1", "--port", str(port)]
        env = {"HOME": home, "LITELLM_LOG": "ERROR", **dict.fromkeys(OFFLINE, "True")}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            [*command, "--num_workers", "1"], cwd=home, env=env, **quiet
        ) as proxy:
            try:
                url = f"http://127.0.0.1:{port}"
                eventually(lambda: _is_up(url, proxy), 180, ignoring=httpx.TransportError)
                yield url, proxy.pid
            finally:
                proxy.kill()


def _is_up(url: str, proxy: subprocess.Popen) -> bool:
    assert proxy.poll() is None, "LiteLLM did not start"
    return httpx.get(f"{url}/health/liveliness", trust_env=False).is_success


def _config(provider: str, redis_port: int) -> dict:
    upstream = {"model": "openai/gpt-4o-mini", "api_base": f"{provider}/v1", "api_key": "made-up"}
    return {
        "model_list": [{"model_name": "gpt-4o-mini", "litellm_params": upstream}],
        "router_settings": {
            "provider_budget_config": {"openai": {"budget_limit": 10_000_000, "time_period": "1d"}},
            "redis_host": "127.0.0.1",
            "redis_port": redis_port,
        },
        "general_settings": {"master_key": KEY},
    }
