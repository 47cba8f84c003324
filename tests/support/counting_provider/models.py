"""The fake's own table of models: what they cost, and how much they read and write."""

from dataclasses import dataclass
from decimal import Decimal

LONGEST_ANSWER = 128_000
SEARCH_FEE = Decimal("0.01")
IN_THE_US, PRIORITY = Decimal("1.1"), Decimal(2)


@dataclass(frozen=True)
class Model:
    # Dollars per million tokens: input, cache read, cache write, one-hour cache write and output.
    prices: str
    window: int = 1_000_000
    longest_answer: int = LONGEST_ANSWER
    # With more input than this, all input costs twice as much, and output half as much again.
    long_above: int | None = None
    # An image is billed as this many tokens for each one that it takes of the window.
    image_markup: int = 1
    # The factor on its tokens in an account that is set to the priority tier or to the US.
    premium: Decimal = Decimal(1)

    def cost(self, tokens):
        plain, read, write, write_for_an_hour, output = map(Decimal, self.prices.split())
        if tokens.is_cached_for_an_hour:
            write = write_for_an_hour
        reading = tokens.uncached * plain + tokens.cache_read * read + tokens.cache_write * write
        writing = tokens.output * output
        if self.long_above and tokens.input > self.long_above:
            reading, writing = reading * 2, writing * Decimal("1.5")
        return (reading + writing) / 1_000_000


# The first that starts a model's name applies.
MODELS = {
    "claude-opus": Model("4 0.2 5 8 20", premium=IN_THE_US),
    "claude-sonnet-4-6": Model("3 0.3 3.75 6 15", premium=IN_THE_US),
    "claude-sonnet": Model("2 0.1 2.5 4 10", premium=IN_THE_US),
    "claude-haiku-4-5": Model("1 0.1 1.25 2 5", 200_000, 64_000),
    "gpt-6.3-astra": Model("8 0.4 10 10 40", 1_050_000, long_above=272_000),
    "gpt-6.2-sol": Model("2 0.1 2.5 2.5 10", 1_050_000, long_above=272_000, premium=PRIORITY),
    "gpt-5.4-mini": Model("0.75 0.075 0.75 0.75 4.5", 400_000),
    "gpt-5.4": Model("2.5 0.25 2.5 2.5 15", 1_050_000, long_above=272_000),
    "gpt-5-pro": Model("15 15 15 15 120", 400_000, 272_000),
    "gpt-5": Model("1.25 0.125 1.25 1.25 10", 400_000, premium=PRIORITY),
    "gpt-4o-mini": Model("0.15 0.075 0.15 0.15 0.6", 128_000, 16_384, image_markup=33),
    "gpt-image": Model("5 1.25 5 5 30"),
    "text-embedding-3-large": Model("0.13 0.13 0.13 0.13 0", 8192),
    "gemini-4-hydrogen": Model("1.5 0.075 1.5 1.5 7.5", 1_048_576, 65_536),
    "gemini-2.5-flash": Model("0.3 0.03 0.3 0.3 2.5", 1_048_576, 65_536),
    "small": Model("2 0.2 2.5 4 10", longest_answer=8000),
    "": Model("2 0.2 2.5 4 10"),
}


def find_model(name):
    return next(model for start, model in MODELS.items() if name.startswith(start))
