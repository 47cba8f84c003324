from dataclasses import replace

from msgspec import structs

from budgets.controls import apply_limits
from budgets.rules.amounts import to_amount
from budgets.rules.names import new_id
from budgets.turns import admission
from budgets.turns.types import Ask, Substitute
from tests.support.cast import as_owner, set_limit

LABEL = "+50% on a cheaper model"
OPUS, HAIKU = "claude-opus-5-6", "claude-haiku-4-5"


def set_cheaper(rules):
    as_owner(apply_limits.commit, lambda now: replace(now, cheaper=rules))


def ask_for_opus(agent):
    """Ask as the gateway does, for a call of $0.40 that would be $0.10 on Haiku."""
    opus = Ask(new_id(), provider="anthropic", model=OPUS, reserve={"usd": to_amount("0.4")})
    haiku = structs.replace(opus, model=HAIKU, reserve={"usd": to_amount("0.1")})
    substitute = Substitute(read=None, tighten=None, model=HAIKU, ask=haiku)
    return admission.admit(agent.key, structs.replace(opus, substitute=substitute)).commit()


def run_out_on_opus(agent, usd, place="brain day"):
    set_limit(place, usd)
    set_cheaper({OPUS: HAIKU})
    agent.spend(usd)
    return ask_for_opus(agent)
