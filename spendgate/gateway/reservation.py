"""The most that a call should use, judged from its request."""

import json
import string
from dataclasses import dataclass, field
from typing import Any

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import IMAGE_MODEL, IMAGE_TOKENS, Usage, get
from budgets.rules.costs import Cost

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

    def add_fee(self, kind: str, count: int) -> None:
        self.fees[kind] = self.fees.get(kind, 0) + count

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


def add_input(worst: WorstCase, content: object) -> None:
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
