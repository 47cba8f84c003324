from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hitl", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Escalation",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("minutes", models.IntegerField(default=30, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SlackApp",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("error", models.TextField(default="")),
                ("holder", models.TextField(default="")),
                ("leased_until", models.DateTimeField(null=True)),
                ("handled", models.JSONField(default=list)),
                ("bot_token", models.TextField(default="")),
                ("app_token", models.TextField(default="")),
                ("account", models.TextField(default="")),
                ("workspace", models.TextField(default="")),
                ("shared_channel", models.TextField(default="")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="card",
            name="escalated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="outbox",
            name="address",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="outbox",
            name="channel",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="person",
            name="digest",
            field=models.TextField(
                blank=True, choices=[("day", "Day"), ("week", "Week")], default=""
            ),
        ),
        migrations.AddField(
            model_name="person",
            name="digest_channel",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="person",
            name="digested_until",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="person",
            name="email",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="person",
            name="slack_id",
            field=models.TextField(null=True, unique=True),
        ),
        migrations.AddField(
            model_name="person",
            name="wishes",
            field=models.JSONField(default=dict),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="kind",
            field=models.TextField(
                choices=[
                    ("event", "Event"),
                    ("test", "Test"),
                    ("card", "Card"),
                    ("summary", "Summary"),
                    ("warning", "Warning"),
                    ("notice", "Notice"),
                    ("message", "Message"),
                    ("edit", "Edit"),
                ]
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="message_id",
            field=models.TextField(null=True),
        ),
        migrations.AlterField(
            model_name="invite",
            name="purpose",
            field=models.TextField(
                choices=[
                    ("setup", "Setup"),
                    ("owner", "Owner"),
                    ("viewer", "Viewer"),
                    ("password", "Password"),
                    ("telegram", "Telegram"),
                    ("slack", "Slack"),
                ]
            ),
        ),
        migrations.AddConstraint(
            model_name="outbox",
            constraint=models.UniqueConstraint(
                condition=models.Q(("channel", ""), _negated=True),
                fields=("channel", "address"),
                name="one_outbox_for_an_address",
            ),
        ),
    ]
