from typing import Any

from django.db import migrations, models

from budgets.migrations._operations import AddColumn
from budgets.models.fields import SumField


def key_and_sums() -> list[tuple[str, "models.Field[Any, Any]"]]:
    return [
        ("key", models.TextField(primary_key=True, serialize=False)),
        *(
            (unit, SumField(default=0))
            for unit in ("usd", "usd_list", "tokens", "turns", "attempts")
        ),
        ("other_units", models.JSONField(default=dict)),
    ]


class Migration(migrations.Migration):
    dependencies = [("budgets", "0010_session_tokens")]

    operations = [
        migrations.CreateModel(
            name="Counter",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("period", models.TextField(editable=False)),
                ("spent", SumField(default=0)),
                ("reserved", SumField(default=0)),
                ("raised", SumField(default=0)),
                ("left_out", models.JSONField(default=dict)),
                ("incident", models.TextField(default="")),
                ("warned_at", models.BigIntegerField(null=True)),
                ("ran_out_at", models.BigIntegerField(null=True)),
                ("brain_ran_out_at", models.BigIntegerField(null=True)),
            ],
            options={"indexes": [models.Index(fields=["period"], name="counter_by_period")]},
        ),
        # It takes the name Total once the old table of that name has been copied.
        migrations.CreateModel(
            name="Rollup",
            fields=[
                *key_and_sums(),
                ("period", models.TextField(editable=False)),
                ("scope", models.TextField(editable=False)),
                ("name", models.TextField()),
                ("pruned", models.JSONField(default=dict)),
                ("first_at", models.DateTimeField(null=True)),
                ("last_at", models.DateTimeField(null=True)),
            ],
            options={
                "db_table": "budgets_rollup",
                "indexes": [
                    models.Index(fields=["period", "scope", "usd_list"], name="total_by_spend"),
                    models.Index(
                        condition=models.Q(("last_at__isnull", False)),
                        fields=["scope", "last_at"],
                        name="total_by_recency",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="DailySpend",
            fields=[
                *key_and_sums(),
                ("day", models.DateTimeField(editable=False)),
                ("role", models.TextField(editable=False)),
                ("scenario", models.TextField(editable=False)),
                ("label_set", models.TextField(editable=False)),
                ("calls", SumField(default=0)),
                ("input_tokens", SumField(default=0)),
                ("cache_read_tokens", SumField(default=0)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["day"], name="daily_spend_by_day"),
                    models.Index(fields=["role", "day"], name="daily_spend_by_role"),
                    models.Index(fields=["scenario", "day"], name="daily_spend_by_scenario"),
                    models.Index(fields=["label_set", "day"], name="daily_spend_by_label_set"),
                ]
            },
        ),
        migrations.CreateModel(
            name="Label",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
                ("label_set", models.TextField(editable=False)),
                ("name", models.TextField(editable=False)),
                ("value", models.TextField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["name", "value", "label_set"], name="label_by_value")
                ]
            },
        ),
        migrations.CreateModel(
            name="PendingSpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
                ("spends", models.JSONField()),
            ],
        ),
        *(
            AddColumn(model, "labels", models.JSONField(default=dict))
            for model in ("entry", "key", "run", "turn")
        ),
        AddColumn("entry", "label_set", models.TextField(default="")),
    ]
