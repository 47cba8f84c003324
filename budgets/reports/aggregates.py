"""Sums spend over a range of days, filtered and grouped by role, scenario, day and any label.

It reads daily spend, which outlives the ledger's rows. Call it inside `one_moment()`, which also
brings those sums up to date.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce, Concat
from django.db.models.lookups import Exact

from budgets.models import DailySpend, Label, Total
from budgets.models.ledger import FOREVER
from budgets.reports import label_sets
from budgets.rules.amounts import BUILT_IN_UNITS, Amounts, add_to
from budgets.rules.errors import Invalid
from budgets.rules.labels import clean_label_name
from budgets.store.rollups import LABEL_NAMES

# A dimension is one of these, or a label's name after the prefix: "label:customer".
COLUMNS = ("day", "role", "scenario")
LABEL_PREFIX = "label:"
_COUNTS = ("calls", "input_tokens", "cache_read_tokens")
_SUMS = {
    **{f"sum_{column}": Sum(column) for column in (*BUILT_IN_UNITS, *_COUNTS)},
    "with_other_units": Count("day", filter=~Exact(Cast("other_units", TextField()), "{}")),
}


@dataclass(frozen=True, slots=True)
class Selection:
    """The days that begin from `start` and before `end`, and the spend in them that matches."""

    start: datetime | None = None
    end: datetime | None = None
    # A value for each dimension but the day. "" selects the spend that has no value for it.
    filters: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Group:
    # One for each dimension: a text, which is "" where there is none, or the start of a day.
    values: tuple[Any, ...]
    spent: Amounts
    calls: int
    input_tokens: int
    cache_read_tokens: int


def clean_dimension(text: str) -> str:
    if text.startswith(LABEL_PREFIX):
        return LABEL_PREFIX + clean_label_name(text.removeprefix(LABEL_PREFIX))
    if text not in COLUMNS:
        raise Invalid(
            f'"{text[:60]}" is unknown. Use day, role, scenario, or a label as in "label:customer"'
        )
    return text


def label_names() -> list[str]:
    """The name of every label that has been used."""
    used = Total.objects.filter(period=FOREVER, scope=LABEL_NAMES)
    return sorted(used.values_list("name", flat=True))


def total(selection: Selection) -> Group:
    rows = rows_of(selection)
    sums = rows.aggregate(**_SUMS)
    other_units: Amounts = {}
    if sums["with_other_units"]:
        for amounts in (
            rows.exclude(other_units={}).values_list("other_units", flat=True).iterator()
        ):
            add_to(other_units, amounts)
    return _group((), sums, other_units)


def groups(
    selection: Selection,
    by: Sequence[str],
    *,
    limit: int,
    after: Sequence[Any] = (),
    largest: str = "",
) -> list[Group]:
    """The first groups in the order of their values, or those `after` one group's values.

    With a built-in unit as `largest`, they are the groups that spent most of it.
    """
    columns = {f"value_{place}": _value_of(dimension) for place, dimension in enumerate(by)}
    names = list(columns)
    rows = rows_of(selection).annotate(**columns)
    if after:
        rows = rows.filter(_later_than(names, after))
    order = [f"-sum_{largest}", *names] if largest else names
    page = rows.values(*names).annotate(**_SUMS).order_by(*order)[:limit]
    sums = {tuple(row[name] for name in names): row for row in page}
    # The database cannot add up units that are kept as JSON. Few rows have any.
    other_units: dict[tuple[Any, ...], Amounts] = {values: {} for values in sums}
    if any(group["with_other_units"] for group in sums.values()):
        for row in rows.exclude(other_units={}).values_list("other_units", *names).iterator():
            if row[1:] in other_units:
                add_to(other_units[row[1:]], row[0])
    return [_group(values, row, other_units[values]) for values, row in sums.items()]


def rows_of(selection: Selection) -> QuerySet[DailySpend]:
    rows = DailySpend.objects.all()
    if selection.start:
        rows = rows.filter(day__gte=selection.start)
    if selection.end:
        rows = rows.filter(day__lt=selection.end)
    wanted = {}
    for dimension, value in selection.filters.items():
        name = dimension.removeprefix(LABEL_PREFIX)
        if dimension in COLUMNS:
            rows = rows.filter(Q((dimension, value)))
        elif value:
            wanted[name] = [value]
        else:
            rows = rows.exclude(label_set__in=Label.objects.filter(name=name).values("label_set"))
    return rows.filter(label_sets.by_index(wanted))


def _value_of(dimension: str) -> F | Coalesce:
    if dimension in COLUMNS:
        return F(dimension)
    key_ending = Label.key_of("", dimension.removeprefix(LABEL_PREFIX))
    key = Concat(OuterRef("label_set"), Value(key_ending), output_field=TextField())
    value = Subquery(Label.objects.filter(key=key).values("value"))
    return Coalesce(value, Value(""), output_field=TextField())


def _later_than(names: list[str], values: Sequence[Any]) -> Q:
    later, same_so_far = Q(), Q()
    for name, value in zip(names, values, strict=True):
        later |= same_so_far & Q((f"{name}__gt", value))
        same_so_far &= Q((name, value))
    return later


def _group(values: tuple[Any, ...], sums: Mapping[str, Any], other_units: Amounts) -> Group:
    spent = {unit: amount for unit in BUILT_IN_UNITS if (amount := sums[f"sum_{unit}"])}
    return Group(values, spent | other_units, *(sums[f"sum_{count}"] or 0 for count in _COUNTS))
