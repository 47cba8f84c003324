from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0013_drop_json_totals"),
    ]

    operations = [
        migrations.AddField(
            model_name="incident",
            name="awaited_at",
            field=models.DateTimeField(null=True),
        ),
    ]
