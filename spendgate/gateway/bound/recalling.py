"""Brings what earlier calls have shown to bear on a new one, and notes what it shows in turn."""

import time

from budgets.pricing.usage import INPUTS, OUTPUTS, Usage
from spendgate.gateway import memory
from spendgate.gateway.bound import input_size
from spendgate.gateway.call_state import Call
from spendgate.gateway.forward import makers
from spendgate.gateway.forward.upstream import Upstream
from spendgate.gateway.memory import Count, Fact, ModelHabits
from spendgate.gateway.read import fingerprints, stored_things
from spendgate.gateway.read.prompt import Prompt
from spendgate.gateway.usage.outcome import Outcome

# Providers keep a prompt in their cache for at least this long.
CACHE_SECONDS = 5 * 60
# A shorter input is bounded well enough by its bytes.
LEAST_REMEMBERED_TOKENS = 200


async def recall(call: Call, prompt: Prompt) -> None:
    """Size the call's input, and give it its fingerprint. It is one read of the database."""
    key, worst, url = call.caller.key, call.worst, call.upstream.config.url
    step = fingerprints.latest_step(prompt)
    starts = {}
    if prompt.tool_use:
        starts = input_size.starts_of(prompt, f"{key.name} {url} {worst.model}")
    followed = input_size.answer_key(url, prompt.follows)
    named = makers.keys_of(call.upstream, [*prompt.stored_ids, *prompt.item_ids])
    keys = [_habits_key(call), followed, *starts.values(), *step.memory_keys(key.name), *named]
    recalled = await memory.recall(keys if prompt.tool_use else [])

    await makers.check(key, call.upstream, prompt.stored_ids, prompt.item_ids, recalled)
    if prompt.may_name_files and stored_things.may_name_files(call.incoming.body):
        await makers.check_files(key, call.upstream, stored_things.files_in(prompt.content))
    call.input, call.position = input_size.measure(
        prompt, starts, recalled.fact(Count, followed), recalled
    )
    # A second try may have more messages than the one that was cut.
    counts = (recalled.fact(Count, start) for start in starts.values())
    call.cut_at = next(filter(None, counts), Count()).cut_at
    if prompt.options.digest:
        request = call.caller.request
        call.fingerprint = fingerprints.of_prompt(request, prompt, step, key.name, recalled)
    _apply_habits(call, recalled.fact(ModelHabits, _habits_key(call)) or ModelHabits())


def _apply_habits(call: Call, habits: ModelHabits) -> None:
    call.habits, worst, is_at_seller = habits, call.worst, call.upstream.is_at_seller
    # Any other server may give a well-known name to another model.
    published = worst.published_answer if is_at_seller else 0
    worst.longest_answer = habits.longest_answer or published or worst.longest_answer
    worst.has_small_window = habits.has_small_window
    worst.regional |= habits.regional
    if habits.tier and not worst.names_tier:
        worst.tier, worst.open_tier = habits.tier, ""
    # An account's standard choice is never taken on trust, since it can change at any time.
    if not (is_at_seller or habits.has_account):
        worst.open_tier, worst.is_region_open = "", False


def to_remember(call: Call, outcome: Outcome, parts: list[Usage]) -> dict[str, Fact]:
    """`parts` is the usage that the provider reported."""
    facts: dict[str, Fact] = {}
    if not call.position.key:
        return facts
    main = parts[0] if parts else Usage("", {})
    if (habits := _habits(call, outcome, main)) != call.habits:
        facts[_habits_key(call)] = habits

    used = {kind for kind, count in main.counts.items() if count}
    # A first call has nothing to read from the cache, and not every provider reports its writes.
    is_cached = any(kind.startswith("cache") for kind in used) or (
        call.asked.caches_unasked and not call.input.known
    )
    cached_until = time.time() + CACHE_SECONDS if is_cached else 0
    # The count of a call that ran tools, or that was compacted, is not that of its prompt.
    is_plain = len(parts) == 1 and used <= {*INPUTS, *OUTPUTS} and not outcome.meter.tool_uses
    tokens = main.input_tokens if is_plain and not call.input.can_grow else 0
    # A count of 0 is remembered too after a cut, or the next call would be taken for a second try.
    if tokens >= LEAST_REMEMBERED_TOKENS or outcome.is_cut or (call.cut_at and parts):
        cut_at = (outcome.cap or 0) if outcome.is_cut else 0
        facts[call.position.key] = Count(tokens, cached_until, cut_at)

    meter, key = outcome.meter, call.caller.key
    facts |= makers.made(key, call.upstream, meter.files_written)
    if call.asked.can_be_followed and meter.answer_id:
        facts |= makers.to_remember(key, call.upstream, [meter.answer_id, *meter.item_ids])
        if meter.has_final_usage and (held := main.input_tokens + main.output_tokens):
            answer = input_size.answer_key(call.upstream.config.url, meter.answer_id)
            facts[answer] = Count(held, cached_until, head=call.position.head)
        if call.fingerprint:
            facts |= fingerprints.to_remember(meter.tool_calls, call.fingerprint, key.name)
    return facts


def _habits(call: Call, outcome: Outcome, main: Usage) -> ModelHabits:
    habits = call.habits
    if outcome.longest_answer:
        habits = habits._replace(longest_answer=outcome.longest_answer)
    if outcome.has_small_window:
        habits = habits._replace(has_small_window=True)
    if not call.worst.names_tier and main.tier in ("priority", "fast"):
        habits = habits._replace(tier=main.tier)
    if main.regional and not call.worst.regional:
        habits = habits._replace(regional=True)
    if outcome.meter.names_tier_or_region:
        habits = habits._replace(has_account=True)
    return habits


def habits_key(upstream: Upstream, model: str) -> str:
    return memory.key_of("habits", upstream.provider, upstream.config.url, model)


def _habits_key(call: Call) -> str:
    return habits_key(call.upstream, call.worst.model)
