"""Copies the totals of version 1 into counters, totals and daily spend.

They are copied rather than added up again, because the rows behind them may have been pruned.
Old ledger rows get the one label that their totals were kept by, which is the model.
"""

import hashlib
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import migrations
from django.db.models import Count, Max, Q, Sum
from django.utils import timezone

from budgets.migrations._progress import in_batches

COLUMNS = ("usd", "usd_list", "tokens", "turns", "attempts")
MARKS = {
    "stop": "incident",
    "warned": "warned_at",
    "exceeded": "ran_out_at",
    "brain": "brain_ran_out_at",
}


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("budgets", model).objects.using(schema_editor.connection.alias)

    _label_the_ledger(rows)
    _copy_totals(rows)
    _copy_daily_spend(rows)
    _mend_from_now(rows)


def _set_id(model: str) -> str:
    return hashlib.blake2b(f"model={model}".encode(), digest_size=12).hexdigest() if model else ""


def _sums(spent: dict[str, int]) -> dict[str, Any]:
    others = {unit: amount for unit, amount in spent.items() if unit not in COLUMNS}
    return {unit: spent.get(unit, 0) for unit in COLUMNS} | {"other_units": others}


def _label_the_ledger(rows: Any) -> None:
    for batch in in_batches("Labelling ledger rows", rows("Entry").values_list("id", "model")):
        by_model = defaultdict(list)
        for id, model in batch:
            by_model[model].append(id)
        for model, ids in by_model.items():
            if model:
                rows("Entry").filter(id__in=ids).update(
                    labels={"model": model}, label_set=_set_id(model)
                )


def _copy_totals(rows: Any) -> None:
    new_total, now = rows("Rollup").model, timezone.now()
    still_open = rows("Period").filter(end__gt=now - timedelta(days=1))
    open_periods = {"ever", *still_open.values_list("key", flat=True)}
    columns = ("key", "period", "scope", "name", "spent", "pruned", "reserved", "raised", "marks")
    new_counter, limited_in = rows("Counter").model, _limited_units(rows)
    for batch in in_batches("Copying totals", rows("Total").values_list(*columns, named=True)):
        rows("Rollup").bulk_create(
            new_total(
                key=t.key,
                period=t.period,
                scope=t.scope,
                name=t.name,
                pruned=t.pruned,
                **_sums(t.spent),
            )
            for t in batch
        )
        counted = [t for t in batch if t.period in open_periods]
        rows("Counter").bulk_create(
            c for t in counted for c in _counters(new_counter, t, limited_in(t))
        )
    models = rows("Rollup").filter(period="ever", scope="model")
    if models.update(first_at=now, last_at=now):
        rows("Rollup").create(key="ever/label/model", period="ever", scope="label", name="model")


def _limited_units(rows: Any) -> Any:
    """Gives a function that says in which units a total's spend may have a limit."""
    units = defaultdict(set)
    for scope, window, unit in (
        rows("StoredLimit").values_list("scope", "window", "unit").distinct()
    ):
        units["run" if window.startswith("run") else scope].add(unit)
    unfinished = rows("Run").filter(state__in=("running", "paused", "ready"))
    caps = dict(unfinished.values_list("id", "cap"))

    def of(total: Any) -> set[str]:
        if total.scope != "run":
            return units[total.scope]
        if total.name not in caps:
            return {"usd", *units["run"]} if total.reserved else set()
        return units["run"] if caps[total.name] is None else {"usd", *units["run"]}

    return of


def _counters(counter: Any, total: Any, limited: set[str]) -> list[Any]:
    """One for each unit that has a limit, or has had a raise, a warning or a card."""
    by_unit: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for column in ("spent", "reserved", "raised"):
        for unit, amount in getattr(total, column).items():
            by_unit[unit][column] = amount
    for mark, value in total.marks.items():
        kind, _, unit = mark.partition(":")
        if kind == "before":
            unit, _, since = unit.partition(":")
            by_unit[unit].setdefault("left_out", {})[since] = value
        elif kind in MARKS:
            by_unit[unit][MARKS[kind]] = value
    return [
        counter(key=f"{unit}/{total.key}", period=total.period, **columns)
        for unit, columns in by_unit.items()
        if unit in limited or columns.keys() - {"spent", "reserved"}
    ]


def _copy_daily_spend(rows: Any) -> None:
    daily, label = rows("DailySpend").model, rows("Label").model
    columns = ("key", "day", "role", "scenario", "model", "spent")
    for batch in in_batches("Copying daily spend", rows("Share").values_list(*columns, named=True)):
        rows("DailySpend").bulk_create(
            daily(
                key=share.key.rpartition("\n")[0] + "\n" + _set_id(share.model),
                day=share.day,
                role=share.role,
                scenario=share.scenario,
                label_set=_set_id(share.model),
                **_sums(share.spent),
            )
            for share in batch
        )
    for model in rows("Share").exclude(model="").values_list("model", flat=True).distinct():
        label_set = _set_id(model)
        rows("Label").bulk_create([label(f"{label_set}/model", label_set, "model", model)])
    _count_calls(rows)


def _count_calls(rows: Any) -> None:
    is_call = ~Q(source="correction") & Q(restates=None)
    days = rows("Period").filter(window="day").values_list("key", "start", "end")
    for batch in in_batches("Counting each day's calls", days, size=10):
        for day, start, end in batch:
            places = (
                rows("Entry")
                .filter(at__gte=start, at__lt=end)
                .values_list("role", "scenario", "label_set")
            )
            counted = []
            for *place, calls, tokens in places.annotate(
                calls=Count("id", filter=is_call), tokens=Sum("input_tokens")
            ):
                key = "\n".join((day, *place))
                counted.append(rows("DailySpend").model(key=key, calls=calls, input_tokens=tokens))
            rows("DailySpend").bulk_update(counted, ["calls", "input_tokens"], batch_size=100)


def _mend_from_now(rows: Any) -> None:
    """Version 1 let a correction count under a `from_now` limit that leaves the corrected row out."""
    limits = rows("StoredLimit").exclude(since="")
    for since in set(limits.values_list("since", flat=True)):
        # The id of a starting point begins with its time, in microseconds.
        began = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=int(since[:13], 16))
        last_row = rows("Entry").filter(recorded_at__lte=began).aggregate(id=Max("id"))["id"] or 0
        limits.filter(since=since).update(since_row=last_row)
        restating = list(rows("Entry").filter(restates__lte=last_row, id__gt=last_row))
        if not restating:
            continue
        for counter in rows("Counter").filter(left_out__has_key=since):
            unit, period_key, scope, name = counter.key.split("/", 3)
            period = rows("Period").filter(key=period_key).first()
            for row in restating:
                is_own = scope == "brain" or getattr(row, scope) == name
                if is_own and (period is None or period.start <= row.at < period.end):
                    amounts = {"usd": row.usd, "usd_list": row.usd_list, **row.units}
                    counter.left_out[since] += amounts.get(unit, 0)
            counter.save(update_fields=["left_out"])


class Migration(migrations.Migration):
    dependencies = [("budgets", "0011_counters_totals_and_labels")]

    operations = [migrations.RunPython(fill)]
