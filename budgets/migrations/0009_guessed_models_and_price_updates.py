from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0008_fill_allowances_units_and_idle_runs"),
    ]

    operations = [
        migrations.CreateModel(
            name="GuessedModel",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("told_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="PriceUpdate",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("tried_at", models.DateTimeField(null=True)),
                ("error", models.TextField(default="")),
                ("fetched_at", models.DateTimeField(null=True)),
                ("library", models.TextField(default="")),
                ("digest", models.TextField(default="")),
                ("content", models.TextField(default="")),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("id", 1)), name="one_price_update")
                ],
            },
        ),
    ]
