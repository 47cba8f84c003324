"""The team's conversations with coding agents. Each is a session, in one project."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random
from uuid import UUID

from budgets.rules.amounts import ONE, to_amount
from budgets.rules.costs import Cost
from spendgate.demo import fleet

ROLE, MODEL = "developer", "claude-sonnet-4-6"
# Dollars for a million tokens.
CACHE_READ, CACHE_WRITE, OUTPUT = Decimal("0.3"), Decimal("3.75"), Decimal(15)
FIRST_PROMPT_TOKENS = 16_000


def new_labels(random: Random) -> dict[str, str]:
    session = UUID(int=random.getrandbits(128), version=4)
    return {"session": str(session), "project": random.choice(fleet.PROJECTS)}


def calls(random: Random, count: int, cache_misses: float = 0.08) -> Iterator[fleet.Call]:
    """Each call sends the whole conversation again, and most find it in the provider's cache."""
    earlier, added = 0, FIRST_PROMPT_TOKENS
    for _ in range(count):
        prompt, output = earlier + added, random.randrange(300, 2500)
        cached = 0 if random.random() < cache_misses else earlier
        dollars = (cached * CACHE_READ + (prompt - cached) * CACHE_WRITE + output * OUTPUT) / 10**6
        cost = Cost(
            price=to_amount(dollars),
            units={"tokens": (prompt + output) * ONE},
            provider="anthropic",
            model=MODEL,
            input_tokens=prompt,
            output_tokens=output,
            cache_read_tokens=cached,
            cache_write_tokens=prompt - cached,
        )
        yield fleet.Call(ROLE, cost)
        earlier, added = prompt, output + random.randrange(500, 6000)
