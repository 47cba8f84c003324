"""Works the new columns out for what is already stored."""

from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

BUILT_IN_UNITS = {"usd", "usd_list", "tokens", "turns", "attempts"}
UNFINISHED = ("running", "paused", "ready")


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("budgets", model).objects.using(schema_editor.connection.alias)

    _units(rows("Total"), rows("Unit"))
    _allowances(rows("Run"), rows("Turn"))
    _idle_runs(rows("Run"), rows("Turn"))
    _restated_rows(rows("Entry"))
    # Work may be waiting for a reservation that is still open, or for one that has long been freed.
    rows("Turn").filter(expires_at__isnull=False).update(blocks_sub_agent=True)
    rows("Brain").update(review_due=True)


def _units(totals: Any, units: Any) -> None:
    for brain in totals.filter(key="ever/brain/"):
        for name in {*brain.spent, *brain.reserved} - BUILT_IN_UNITS:
            units.create(name=name)


def _allowances(runs: Any, turns: Any) -> None:
    dearest: dict[str, dict[str, int]] = {}
    of_unfinished = turns.filter(run__in=runs.filter(state__in=UNFINISHED).values("id"))
    for run_id, cost in of_unfinished.values_list("run", "cost").iterator():
        for unit, amount in cost.items():
            most = dearest.setdefault(run_id, {})
            most[unit] = max(most.get(unit, 0), amount)
    for run_id, most in dearest.items():
        runs.filter(id=run_id).update(dearest_turn=most)
    runs.filter(released=True).update(allowance=F("dearest_turn"))
    for turn in turns.filter(expires_at__isnull=False, released=True):
        most = dearest.get(turn.run, {})
        units = {*most, *turn.reserve}
        turn.allowance = {unit: max(most.get(unit, 0), turn.reserve.get(unit, 0)) for unit in units}
        turn.save(update_fields=["allowance"])


def _idle_runs(runs: Any, turns: Any) -> None:
    now, hour = timezone.now(), timedelta(hours=1)
    recent = turns.filter(Q(at__gt=now - hour) | Q(expires_at__isnull=False), run=OuterRef("id"))
    is_active = Q(changed_at__gt=now - hour) | Q(lease_expires_at__isnull=False) | Exists(recent)
    runs.filter(is_active, state="running").update(idle_at=now + hour)


def _restated_rows(entries: Any) -> None:
    entries.filter(corrects__isnull=False).update(restates=F("corrects"))
    for estimate in entries.filter(estimate=True, source="expiry").only("at", "turn"):
        later = entries.filter(at=estimate.at, turn=estimate.turn, id__gt=estimate.id)
        later.update(restates=estimate.id)


class Migration(migrations.Migration):
    dependencies = [("budgets", "0007_allowances_units_and_idle_runs")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
