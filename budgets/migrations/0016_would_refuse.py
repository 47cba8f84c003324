from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0015_breakers"),
    ]

    operations = [
        migrations.CreateModel(
            name="WouldRefuse",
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
                ("turns", models.BigIntegerField(default=0)),
                ("last_at", models.DateTimeField()),
                ("role", models.TextField()),
                ("limit", models.BigIntegerField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["scope", "name", "at"], name="would_refuse_by_budget")
                ],
            },
        ),
    ]
