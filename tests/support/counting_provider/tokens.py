"""How the fake counts tokens, remembers prefixes and charges for them."""

import hashlib
import random
import re
from dataclasses import dataclass
from decimal import Decimal

# Close to a real tokenizer, which gives about four bytes a token on prose and three on JSON:
# a word with the space before it, in pieces of up to six letters; up to three digits; up to
# two marks; a run of white space; or any other character.
TOKEN = re.compile(r" ?[A-Za-z][a-z]{0,5}|[0-9]{1,3}| ?[!-/:-@\[-`{-~]{1,2}|\s{1,8}|.")
TOKENS_AROUND_A_BLOCK = 3

# By the start of a model's name, in dollars per million tokens: input, cache read, cache write,
# one-hour cache write and output.
PRICES = {
    "claude-opus": ("4", "0.2", "5", "8", "20"),
    "claude-sonnet": ("2", "0.1", "2.5", "4", "10"),
    "claude-haiku-4-5": ("1", "0.1", "1.25", "2", "5"),
    "gpt-6.3-astra": ("8", "0.4", "10", "10", "40"),
    "gpt-6.2-sol": ("2", "0.1", "2.5", "2.5", "10"),
    "gpt-5": ("1.25", "0.125", "1.25", "1.25", "10"),
    "": ("2", "0.2", "2.5", "4", "10"),
}
SENTENCE = (
    "the a of to in is it and that for with when each value returns function module request "
    "budget test file line error change reads writes before after number default should"
)


def count_tokens(text):
    return len(TOKEN.findall(text))


def prose(tokens, seed=0):
    """Lines of plain words, about this many tokens long. Another seed gives other words."""
    words = random.Random(seed).choices(SENTENCE.split(), k=tokens)
    text = "".join(f" {word}.\n" if n % 12 == 11 else f" {word}" for n, word in enumerate(words))
    return "".join(TOKEN.findall(text)[:tokens])


@dataclass
class Tokens:
    """What one call used. `input` includes what was read from the cache or written to it."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    is_cached_for_an_hour: bool = False
    output: int = 0

    @property
    def uncached(self):
        return self.input - self.cache_read - self.cache_write

    def cost(self, model):
        prices = next(prices for name, prices in PRICES.items() if model.startswith(name))
        plain, read, write, write_for_an_hour, output = map(Decimal, prices)
        if self.is_cached_for_an_hour:
            write = write_for_an_hour
        cached = self.cache_read * read + self.cache_write * write
        return (self.uncached * plain + cached + self.output * output) / 1_000_000


@dataclass
class Block:
    """A piece of a prompt. A mark asks for everything up to here to be cached."""

    text: str
    is_marked: bool = False


class PromptCache:
    SHORTEST_PREFIX = 1024

    def __init__(self):
        self._prefixes = set()

    def count(self, model, blocks, misses):
        """Count a prompt, reading its longest known prefix and writing up to its last mark."""
        tokens, digest, marked = Tokens(), hashlib.sha256(model.encode()), {}
        for block in blocks:
            digest.update(block.text.encode() + b"\0")
            tokens.input += count_tokens(block.text) + TOKENS_AROUND_A_BLOCK
            if digest.digest() in self._prefixes and not misses:
                tokens.cache_read = tokens.input
            if block.is_marked and tokens.input >= self.SHORTEST_PREFIX:
                marked[digest.digest()] = tokens.input
        self._prefixes.update(marked)
        tokens.cache_write = max(0, max(marked.values(), default=0) - tokens.cache_read)
        return tokens
