from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hitl", "0005_card_trip"),
    ]

    operations = [
        migrations.CreateModel(
            name="DismissedSuggestion",
            fields=[
                ("key", models.TextField(primary_key=True, serialize=False)),
            ],
        ),
    ]
