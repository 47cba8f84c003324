"""Reads what was used from a provider's response."""

from dataclasses import dataclass, replace
from typing import Any

from budgets.rules.errors import Invalid
from budgets.rules.names import clean_name

MAX_COUNT = 10**10
MAX_MODEL = 200
MAX_ITERATIONS = 1000

INPUTS = ("input", "cache_read", "cache_write", "cache_write_1h", "input_audio", "input_image")
OUTPUTS = ("output", "output_audio", "output_image")

# A response does not say which model drew its images. This is the dearest, at its largest size.
IMAGE_MODEL = "gpt-image-1"
IMAGE_TOKENS = 6240
_GIGABYTES = {"4g": 4, "16g": 16, "64g": 64}


@dataclass(frozen=True, slots=True)
class Usage:
    """One model's part in a call."""

    model: str
    # By kind: INPUTS, OUTPUTS, web_searches, storage_searches, container_gb. None holds another.
    counts: dict[str, int]
    # OpenAI's service tier, or Anthropic's speed.
    tier: str = ""
    regional: bool = False
    # Why its price can only be an estimate.
    note: str = ""

    @property
    def input_tokens(self) -> int:
        return sum(count for kind, count in self.counts.items() if kind in INPUTS)

    @property
    def output_tokens(self) -> int:
        return sum(count for kind, count in self.counts.items() if kind in OUTPUTS)


def read(response: object) -> list[Usage]:
    """The parts of a response in the shape of OpenAI or Anthropic, the main one first."""
    usage = get(response, "usage")
    if get(usage, "prompt_tokens") is not None:
        return [_chat(response)]
    if get(usage, "input_tokens") is None:
        raise Invalid("has no usage with prompt_tokens or input_tokens")
    if get(response, "object") == "response" or get(usage, "input_tokens_details"):
        return _responses(response)
    return _messages(response)


def get(value: object, *path: str) -> Any:
    """What is at a path in some JSON, or None."""
    for name in path:
        if not isinstance(value, dict):
            return None
        value = value.get(name)
    return value


def items(value: object, *path: str) -> list[Any]:
    return found if isinstance(found := get(value, *path), list) else []


def label(value: object, *path: str) -> str:
    """A model's or a tier's name. One that could not be stored counts as missing."""
    try:
        return clean_name(found, MAX_MODEL) if isinstance(found := get(value, *path), str) else ""
    except Invalid:
        return ""


def count(value: object, *path: str) -> int:
    found = get(value, *path)
    if found is None:
        return 0
    if type(found) not in (int, float) or not 0 <= found <= MAX_COUNT or found % 1:
        raise Invalid(f"{'.'.join(path)} must be a whole number from 0 to {MAX_COUNT:,}")
    return int(found)


def split(kinds: tuple[str, ...], total: int, **parts: int) -> dict[str, int]:
    """Take the parts out of a total. What is left is of the first kind."""
    counts = {}
    for kind, part in parts.items():
        if part := min(part, total):
            counts[kind], total = part, total - part
    return {kinds[0]: total, **counts}


def _openai(response: object, input_name: str, output_name: str) -> Usage:
    usage = get(response, "usage")
    given, made = get(usage, f"{input_name}_details"), get(usage, f"{output_name}_details")
    prompt = count(usage, input_name)
    cached, written = count(given, "cached_tokens"), count(given, "cache_write_tokens")
    if cached + written > prompt:
        raise Invalid(f"has more cached tokens than {input_name}, which includes them")
    kept_long = min(written, count(given, "cache_write_tokens_details", "ttl_12h_tokens"))
    counts = split(
        INPUTS,
        prompt,
        cache_read=cached,
        cache_write=written - kept_long,
        cache_write_1h=kept_long,
        input_audio=count(given, "audio_tokens"),
        input_image=count(given, "image_tokens"),
    ) | split(
        OUTPUTS,
        # Some compatible providers count reasoning in the total alone.
        max(count(usage, output_name), count(usage, "total_tokens") - prompt),
        output_audio=count(made, "audio_tokens"),
        output_image=count(made, "image_tokens"),
    )
    note = "12-hour cache writes have no listed price." if kept_long else ""
    return Usage(label(response, "model"), counts, label(response, "service_tier"), note=note)


def _chat(response: object) -> Usage:
    main = _openai(response, "prompt_tokens", "completion_tokens")
    if "-search-" not in main.model:
        return main
    note = "A search model does not report its searches, so one was charged."
    return replace(main, counts=main.counts | {"web_searches": 1}, note=note)


def _responses(response: object) -> list[Usage]:
    main = _openai(response, "input_tokens", "output_tokens")
    output = items(response, "output")
    types = [get(item, "type") for item in output]
    searches = types.count("web_search_call")
    if get(response, "tool_usage", "web_search") is not None:
        searches = count(response, "tool_usage", "web_search", "num_requests")
    main.counts.update(web_searches=searches, storage_searches=types.count("file_search_call"))
    if gigabytes := _container_gb(response):
        main.counts["container_gb"] = gigabytes
        main = replace(main, note="Each container was charged as a new session.")
    drawn = get(response, "tool_usage", "image_gen")
    pixels = count(drawn, "output_tokens") or types.count("image_generation_call") * IMAGE_TOKENS
    if not pixels:
        return [main]
    counts = {"input_image": count(drawn, "input_tokens"), "output_image": pixels}
    return [main, Usage(IMAGE_MODEL, counts, note=f"Images were priced as {IMAGE_MODEL}.")]


def _container_gb(response: object) -> int:
    used = {
        label(item, "container_id") or label(item, "environment", "container_id")
        for item in items(response, "output")
    } - {""}
    return len(used) * max(map(gigabytes_of, items(response, "tools")), default=1) if used else 0


def gigabytes_of(tool: object) -> int:
    size = label(tool, "container", "memory_limit") or label(tool, "environment", "memory_limit")
    return _GIGABYTES.get(size, 1)


def _messages(response: object) -> list[Usage]:
    usage = get(response, "usage")
    regional = get(usage, "inference_geo") == "us"
    main = Usage(label(response, "model"), _anthropic(usage), label(usage, "speed"), regional)
    iterations = items(usage, "iterations")
    if len(iterations) > MAX_ITERATIONS:
        raise Invalid(f"can hold at most {MAX_ITERATIONS:,} iterations")
    if any(get(entry, "type") == "fallback_message" for entry in iterations):
        # The totals cannot be priced as one model.
        main = replace(main, counts={}, note="Attempts that a model declined were charged too.")
    else:
        iterations = [entry for entry in iterations if get(entry, "type") != "message"]
    parts = [main]
    for entry in iterations:
        model = label(entry, "model") or main.model
        parts.append(Usage(model, _anthropic(entry), main.tier * (model == main.model), regional))
    main.counts["web_searches"] = count(usage, "server_tool_use", "web_search_requests")
    return parts


def _anthropic(usage: object) -> dict[str, int]:
    hour = count(usage, "cache_creation", "ephemeral_1h_input_tokens")
    short = count(usage, "cache_creation", "ephemeral_5m_input_tokens")
    return {
        "input": count(usage, "input_tokens"),
        "cache_read": count(usage, "cache_read_input_tokens"),
        "cache_write": max(short, count(usage, "cache_creation_input_tokens") - hour),
        "cache_write_1h": hour,
        "output": count(usage, "output_tokens"),
    }
