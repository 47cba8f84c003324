"""A config whose `settings.budgets` is a list of entries that all apply at once."""

from dataclasses import replace

from budgets.limit_files.nodes import Node
from budgets.limit_files.values import Contents, Limits, read_amount, read_fraction
from budgets.rules.errors import suggestion
from budgets.rules.limits import Limit, Slot
from budgets.rules.names import clean_name, clean_unit

NEEDED = ("unit", "per", "max")
FIELDS = (*NEEDED, "period", "warn_at", "scope")
SCOPE_OF = {"work": "scenario", "scope": "scenario", "all": "brain"}

# By an entry's period, which may be left out.
_WINDOW_OF = {"": "total", "day": "day", "week": "week"}
_RUN_WINDOW_OF = {"": "run", "day": "run_day", "week": "run_week"}
_USUAL = Limit(None, ceiling="soft", resume="manual", counts="from_now")


def read(settings: Node) -> Contents:
    entries = settings.get("budgets")
    if entries is None:
        raise settings.error('has no "budgets". To remove every limit, write "budgets": []')
    limits: Limits = {}
    for slot, limit in map(_read_entry, entries.items()):
        limits[slot] = _lower(limit, limits.get(slot))
    # In this layout both the default and a scenario's own limit apply. In Spendgate the scenario's
    # own replaces the default, so it is given the lower of the two.
    lowest = {slot: _lower(limit, limits.get(slot.default)) for slot, limit in limits.items()}
    return Contents(lowest, "UTC")


def _read_entry(node: Node) -> tuple[Slot, Limit]:
    fields = {name: child for name, child in node.mapping(FIELDS).items() if not child.is_null}
    for name in NEEDED:
        if name not in fields:
            raise node.error(f'needs "{name}"')
    unit = fields["unit"].check(clean_unit, fields["unit"].text())
    limit = replace(_USUAL, amount=read_amount(fields["max"], unit))
    if "warn_at" in fields:
        limit = node.check(replace, limit, warn_at=read_fraction(fields["warn_at"]))
    per = _one_of(fields["per"], *SCOPE_OF)
    period = _one_of(fields["period"], "day", "week") if "period" in fields else ""
    window = _RUN_WINDOW_OF[period] if per == "work" else _WINDOW_OF[period]
    scope = fields.get("scope")
    if scope and per == "all":
        raise scope.error('goes only with a "per" of "work" or "scope"')
    name = scope.check(clean_name, scope.text()) if scope else ""
    return Slot(SCOPE_OF[per], name, window, unit), limit


def _one_of(node: Node, *known: str) -> str:
    if (word := node.text()) not in known:
        raise node.error(f'"{word[:60]}" is unknown. {suggestion(word[:60], known)}')
    return word


def _lower(limit: Limit, other: Limit | None) -> Limit:
    return min(limit, other or limit, key=lambda each: (each.amount, each.warn_at))
