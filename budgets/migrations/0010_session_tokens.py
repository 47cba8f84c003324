from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0009_guessed_models_and_price_updates"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="tokens",
            field=models.BigIntegerField(default=0),
        ),
    ]
