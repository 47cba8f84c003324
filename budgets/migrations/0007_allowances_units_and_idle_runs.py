import django.db.models.deletion
from django.db import migrations, models

from budgets.migrations._operations import AddColumn


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0006_provider"),
    ]

    operations = [
        migrations.CreateModel(
            name="BusyBudget",
            fields=[
                ("scope", models.TextField()),
                ("name", models.TextField()),
                ("window", models.TextField()),
                ("unit", models.TextField()),
                ("run", models.TextField()),
                ("period", models.TextField()),
                ("period_end", models.DateTimeField(null=True)),
                ("at", models.DateTimeField()),
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("need", models.JSONField(default=dict)),
                ("is_told", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Unit",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
            ],
        ),
        AddColumn(
            model_name="entry",
            name="restates",
            field=models.BigIntegerField(null=True),
        ),
        AddColumn(
            model_name="run",
            name="allowance",
            field=models.JSONField(default=dict),
        ),
        AddColumn(
            model_name="run",
            name="dearest_turn",
            field=models.JSONField(default=dict),
        ),
        AddColumn(
            model_name="run",
            name="idle_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="storedlimit",
            name="since_row",
            field=models.BigIntegerField(default=0),
        ),
        AddColumn(
            model_name="turn",
            name="allowance",
            field=models.JSONField(default=dict),
        ),
        AddColumn(
            model_name="turn",
            name="blocks_sub_agent",
            field=models.BooleanField(default=False),
        ),
        AddColumn(
            model_name="turn",
            name="covered_by",
            field=models.TextField(default=""),
        ),
        AddColumn(
            model_name="turn",
            name="key",
            field=models.TextField(default=""),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("idle_at__isnull", False)),
                fields=["idle_at"],
                name="run_by_idling",
            ),
        ),
        migrations.AddField(
            model_name="unit",
            name="key",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, to="budgets.key"
            ),
        ),
    ]
