"""What the cheaper models would save, and when they would save nothing."""

from msgspec.structs import replace

from budgets.accounting.cheaper_models import sample_price
from budgets.models import Entry
from budgets.pricing import catalog
from budgets.pricing.usage import Usage
from budgets.reports import whose
from budgets.reports.top_spenders import RATE_ROWS, RATE_SPAN
from budgets.rules import cheaper
from budgets.rules.limit_diff import Preview
from budgets.rules.limits import Budget
from budgets.rules.models import is_family
from budgets.store.transaction import Transaction


def warnings(tx: Transaction, change: Preview) -> list[str]:
    """For a dry run: what is set up, and would still swap no call."""
    found, new = [], change.new
    has_changed = change.cheaper_lines or any(
        limit.cheaper_at for slot in change.slots if (limit := new.limits.get(slot))
    )
    if has_changed and not new.cheaper and any(each.cheaper_at for each in new.limits.values()):
        found.append('A limit has cheaper_at, but "cheaper" names no model, so no call is moved.')
    for model, instead in sorted(new.cheaper.items() - change.old.cheaper.items()):
        prices = replace(tx.rules.price_list(catalog.maker_of(instead), tx.now), rates=new.rates)
        if prices.cost([Usage(instead, {"input": 1})]).guessed_model:
            found.append(
                f"{instead} has no price of its own. Check its name, or give it a rate: "
                "no call moves to a model whose guessed price is the higher."
            )
        elif not is_family(model) and sample_price(prices, instead) > sample_price(prices, model):
            found.append(f"{instead} costs more than {model}, so no call is moved to it.")
    return found


def share_still_spent(tx: Transaction, budget: Budget, model: str, instead: str) -> float:
    """As a share of what it did cost. With no recent work, it compares the two models' prices.

    The rows' own tokens are priced, because a model with cheaper input can have dearer cache reads.
    """
    recent = Entry.objects.filter(whose.entries_of(budget.subject), at__gt=tx.now - RATE_SPAN)
    groups: dict[tuple[str, str], list[Entry]] = {}
    for row in recent.order_by("-at")[:RATE_ROWS]:
        can_move = row.kind == "gateway" and not row.instead_of
        groups.setdefault((row.provider, row.model if can_move else ""), []).append(row)
    spent = still = 0.0
    is_any_moved = False
    for (provider, its_model), rows in groups.items():
        amount = sum(row.amounts[budget.unit] for row in rows)
        other = cheaper.find(tx.config.cheaper, its_model) if its_model and amount > 0 else ""
        spent += amount
        still += amount * (_share(tx, provider, its_model, other, rows) if other else 1)
        is_any_moved |= bool(other)
    if is_any_moved and spent > 0:
        return still / spent
    prices = tx.rules.price_list(catalog.maker_of(model), tx.now)
    return sample_price(prices, instead) / max(sample_price(prices, model), 1)


def _share(tx: Transaction, provider: str, model: str, instead: str, rows: list[Entry]) -> float:
    prices = tx.rules.price_list(provider, tx.now)
    if sample_price(prices, instead) > sample_price(prices, model):
        return 1
    read, written, given, made = (
        sum(getattr(row, f"{kind}_tokens") for row in rows) // len(rows)
        for kind in ("cache_read", "cache_write", "input", "output")
    )
    plain = max(given - read - written, 0)
    counts = {"input": plain, "cache_read": read, "cache_write": written, "output": made}
    was, now = (prices.cost([Usage(each, dict(counts))]).price for each in (model, instead))
    return now / was if was else 1
