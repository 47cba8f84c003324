from django.db import migrations, models

from budgets.migrations._operations import AddColumn


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0003_entry_cache_and_guesses"),
    ]

    operations = [
        migrations.AddField(
            model_name="key",
            name="sees_own",
            field=models.BooleanField(default=False),
        ),
        AddColumn(
            model_name="run",
            name="is_private",
            field=models.BooleanField(default=False),
        ),
    ]
