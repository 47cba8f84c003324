from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0005_incident_largest_need"),
    ]

    operations = [
        migrations.CreateModel(
            name="Provider",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("api", models.TextField()),
                ("url", models.TextField()),
                ("prices", models.TextField()),
                ("encrypted_key", models.TextField(default="")),
                ("pass_through", models.BooleanField(default=False)),
                ("is_free", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField()),
                ("last_error", models.TextField(default="")),
                ("last_error_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField("key", "allowed_providers", models.JSONField(default=list)),
        migrations.AddField("key", "allowed_models", models.JSONField(default=list)),
    ]
