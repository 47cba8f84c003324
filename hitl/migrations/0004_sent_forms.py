from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hitl", "0003_name_telegram_outboxes"),
    ]

    operations = [
        migrations.CreateModel(
            name="SentForm",
            fields=[
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True)),
                ("encrypted_response", models.TextField(default="")),
            ],
        ),
    ]
