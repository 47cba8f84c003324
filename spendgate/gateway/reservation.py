"""The most that a call should use, judged from its request."""

import json
import string
from dataclasses import dataclass, field
from typing import Any

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import IMAGE_MODEL, IMAGE_TOKENS, Usage, get, gigabytes_of, items, label
from budgets.rules.costs import Cost
from spendgate.gateway.bodies import Fields

DEFAULT_OUTPUT = 8192
# For a model whose context window is not known.
MOST_OUTPUT = 128_000

# Allowances in tokens, for input that the body's text does not show.
IMAGE = 5000
FILE = 50_000
STORED_CONTEXT = 50_000
TOOL_PROMPT = 600
BUILT_IN_TOOL = 5000
SEARCH_RESULT = 10_000
DEFAULT_SEARCHES = 5
MOST_USES = 100
MOST_OTHER_MODELS = 16

_ALLOWANCES = {
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), IMAGE),
    **dict.fromkeys(("document", "file", "input_file", "input_audio", "input_video"), FILE),
    "item_reference": BUILT_IN_TOOL,
}
_ENCODED = ("data", "file_data", "image_url", "url")
# The model reads these as text, even where they look like an image. So too a tool call's input.
_FREE_FORM = ("input_schema", "input_examples", "parameters", "schema")
_STORED = ("previous_response_id", "conversation", "prompt", "thread")
_LOWER_CASE = string.ascii_lowercase.encode()
_SPACE_AND_NOT_ASCII = b" " + bytes(range(128, 256))


def tokens_in(text: str) -> int:
    """Errs high. A byte is 1/3 of a token in a-z, 2/3 as a space or beyond ASCII, else 1."""
    data = text.encode(errors="replace")
    dearer = data.translate(None, _LOWER_CASE)
    dearest = dearer.translate(None, _SPACE_AND_NOT_ASCII)
    return -(-(len(data) + len(dearer) + len(dearest)) // 3)


@dataclass(slots=True)
class WorstCase:
    model: str
    tier: str = ""
    regional: bool = False
    input: int = 0
    input_kind: str = "input"
    # The caller's cap on the output of each choice.
    cap: int | None = 0
    output_kind: str = "output"
    choices: int = 1
    # Embeddings take many texts, and the context window is for each.
    is_batch: bool = False
    fees: dict[str, int] = field(default_factory=dict)
    # Advisors and fallbacks, which read the input again: the model, its output and its tier.
    others: list[tuple[str, int, str]] = field(default_factory=list)
    draws: bool = False

    @property
    def output(self) -> int:
        return DEFAULT_OUTPUT if self.cap is None else self.cap

    @property
    def most_output(self) -> int:
        return MOST_OUTPUT if self.cap is None else self.cap

    def cost(self, prices: PriceList) -> Cost:
        parts = [self._part(prices, self.model, self.output, self.tier)]
        parts[0].counts.update(self.fees)
        parts += [self._part(prices, *other) for other in self.others]
        if self.draws:
            parts.append(Usage(IMAGE_MODEL, {"input_image": IMAGE, "output_image": IMAGE_TOKENS}))
        return prices.cost(parts, at_worst=True)

    def tokens(self, prices: PriceList, model: str, output: int) -> tuple[int, int]:
        """Input and output, each within the model's context window."""
        window = prices.context_window(model)
        fitting = min(self.input, window) if window and not self.is_batch else self.input
        return fitting, min(output, window or MOST_OUTPUT) * self.choices

    def _part(self, prices: PriceList, model: str, output: int, tier: str) -> Usage:
        kinds = self.input_kind, self.output_kind
        counts = dict(zip(kinds, self.tokens(prices, model, output), strict=True))
        return Usage(model, counts, tier, self.regional)


def of(route: str, content: dict[str, Any], fields: Fields) -> WorstCase:
    # Flex may be served at the standard price.
    tier = fields.speed if route == "messages" else fields.service_tier
    worst = WorstCase(fields.model or "", "" if tier == "flex" else tier or "")
    if route == "embeddings":
        worst.is_batch = True
        _add_input(worst, content.get("input"))
        return worst
    worst.regional = content.get("inference_geo") == "us"
    worst.cap, worst.choices = _cap(route, content, fields), fields.n or 1
    if route != "messages":
        is_kept_long = get(content, "prompt_cache_options", "ttl") == "12h"
        worst.input_kind = "cache_write_1h" if is_kept_long else "cache_write"
    _add_input(worst, content)
    if "audio" in items(content, "modalities"):
        worst.output_kind = "output_audio"
    if any(content.get(name) for name in _STORED):
        worst.input += STORED_CONTEXT
    if "-search-" in worst.model:
        worst.fees["web_searches"] = 1
    if content.get("tools"):
        worst.input += TOOL_PROMPT
    for tool in items(content, "tools"):
        _add_tool(worst, tool, fields)
    for other in [{}] if content.get("fallbacks") == "default" else items(content, "fallbacks"):
        _add_model(worst, other)
    return worst


def _cap(route: str, content: dict[str, Any], fields: Fields) -> int | None:
    """Only the caps that this API obeys count."""
    if route == "messages":
        return fields.max_tokens
    if route == "responses":
        return fields.max_output_tokens or None
    cap = max(fields.max_tokens or 0, fields.max_completion_tokens or 0)
    # The part of a prediction that is not used is billed as output.
    predicted = tokens_in(str(content["prediction"])) if content.get("prediction") else 0
    return cap + predicted if cap else None


def _add_input(worst: WorstCase, content: object) -> None:
    """Every name and value counts as text, but for the encoded data of images and files."""
    texts: list[str] = []
    waiting: list[tuple[object, bool]] = [(content, False)]
    while waiting:
        value, in_media = waiting.pop()
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, list):
            waiting += [(item, in_media) for item in value]
        elif isinstance(value, dict):
            in_media = _add_block(worst, value, in_media)
            texts += value
            for name, item in value.items():
                if name in _FREE_FORM or (name == "input" and value is not content):
                    texts.append(json.dumps(item, ensure_ascii=False))
                elif not (in_media and name in _ENCODED and isinstance(item, str)):
                    waiting.append((item, in_media))
        else:
            # An embedding's input may be the numbers of tokens.
            texts.append("" if worst.is_batch else str(value))
    worst.input += tokens_in("\n".join(texts)) + 1


def _add_block(worst: WorstCase, block: dict[str, Any], in_media: bool) -> bool:
    """Returns whether what it holds is part of an image or a file."""
    if block.get("cache_control") and worst.input_kind in ("input", "cache_write"):
        is_hour = get(block, "cache_control", "ttl") == "1h"
        worst.input_kind = "cache_write_1h" if is_hour else "cache_write"
    kind = block.get("type")
    if kind == "input_audio":
        worst.input_kind = kind
    if isinstance(kind, str) and kind in _ALLOWANCES:
        worst.input += _ALLOWANCES[kind]
        return True
    return in_media and kind != "text"


def _add_tool(worst: WorstCase, tool: object, fields: Fields) -> None:
    kind = label(tool, "type")
    if kind in ("", "function", "custom", "namespace"):
        return
    worst.input += BUILT_IN_TOOL
    uses = _number(tool, "max_uses") or fields.max_tool_calls
    if kind.startswith(("web_search", "file_search", "web_fetch")):
        searches = min(uses or DEFAULT_SEARCHES, MOST_USES)
        worst.input += searches * SEARCH_RESULT
        if "search" in kind:
            fee = "storage_searches" if kind == "file_search" else "web_searches"
            worst.fees[fee] = worst.fees.get(fee, 0) + searches
    elif kind == "code_interpreter" or label(tool, "environment", "type").startswith("container"):
        worst.fees["container_gb"] = worst.fees.get("container_gb", 0) + gigabytes_of(tool)
    elif kind == "image_generation":
        worst.draws = True
    elif kind.startswith("advisor"):
        for _ in range(min(uses or 1, MOST_OTHER_MODELS)):
            _add_model(worst, tool)


def _add_model(worst: WorstCase, other: object) -> None:
    if len(worst.others) < MOST_OTHER_MODELS:
        model, tier = label(other, "model") or worst.model, label(other, "speed") or worst.tier
        worst.others.append((model, _number(other, "max_tokens") or worst.output, tier))


def _number(value: object, name: str) -> int:
    return found if isinstance(found := get(value, name), int) and found > 0 else 0
