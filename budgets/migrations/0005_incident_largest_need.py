from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0004_key_sees_own_and_private_runs"),
    ]

    operations = [
        migrations.AddField(
            model_name="incident",
            name="had_some_left",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="incident",
            name="largest_need",
            field=models.JSONField(default=dict),
        ),
    ]
