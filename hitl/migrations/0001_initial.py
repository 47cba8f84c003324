import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("budgets", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bot",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("token", models.TextField(default="")),
                ("account", models.BigIntegerField(null=True)),
                ("username", models.TextField(default="")),
                ("error", models.TextField(default="")),
                ("holder", models.TextField(default="")),
                ("leased_until", models.DateTimeField(null=True)),
                ("handled", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Cursor",
            fields=[
                ("id", models.SmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("event", models.BigIntegerField(default=0)),
                ("swept_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Route",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                ("kind", models.TextField(choices=[("webhook", "Webhook"), ("slack", "Slack")])),
                ("url", models.TextField()),
                ("secret", models.TextField()),
                ("events", models.JSONField(default=list)),
                ("scenario", models.TextField(default="")),
                ("allow_internal", models.BooleanField(default=False)),
                ("enabled", models.BooleanField(default=True)),
                ("after_event", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("is_owner", models.BooleanField(default=True)),
                ("is_primary", models.BooleanField(default=False)),
                ("telegram_id", models.BigIntegerField(null=True, unique=True)),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_primary", True)),
                        fields=("is_primary",),
                        name="one_primary_owner",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Card",
            fields=[
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("raised_at", models.DateTimeField()),
                (
                    "request",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="budgets.request"
                    ),
                ),
                (
                    "stop",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="budgets.stop"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invite",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.TextField(unique=True)),
                (
                    "purpose",
                    models.TextField(
                        choices=[
                            ("setup", "Setup"),
                            ("owner", "Owner"),
                            ("viewer", "Viewer"),
                            ("password", "Password"),
                            ("telegram", "Telegram"),
                        ]
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Outbox",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("chat", models.BigIntegerField(null=True, unique=True)),
                ("moved_to", models.BigIntegerField(null=True)),
                ("holder", models.TextField(default="")),
                ("leased_until", models.DateTimeField(null=True)),
                ("held_until", models.DateTimeField(null=True)),
                ("failures", models.IntegerField(default=0)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                ("last_error", models.TextField(default="")),
                (
                    "route",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="hitl.route"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("event", "Event"),
                            ("test", "Test"),
                            ("card", "Card"),
                            ("summary", "Summary"),
                            ("warning", "Warning"),
                            ("message", "Message"),
                            ("edit", "Edit"),
                        ]
                    ),
                ),
                ("body", models.JSONField(default=dict)),
                (
                    "priority",
                    models.SmallIntegerField(
                        choices=[(0, "First"), (1, "Normal"), (2, "Last")], default=1
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sent", "Sent"),
                            ("folded", "Folded"),
                            ("dropped", "Dropped"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                    ),
                ),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.IntegerField(default=0)),
                ("error", models.TextField(default="")),
                ("sent_at", models.DateTimeField(null=True)),
                ("message_id", models.BigIntegerField(null=True)),
                ("actions", models.JSONField(default=dict)),
                (
                    "card",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to="hitl.card"
                    ),
                ),
                (
                    "outbox",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="hitl.outbox",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["outbox", "state", "priority", "id"], name="delivery_in_line"
                    ),
                    models.Index(fields=["outbox", "kind", "sent_at"], name="delivery_by_sending"),
                    models.Index(fields=["message_id"], name="delivery_by_message"),
                    models.Index(fields=["queued_at"], name="delivery_by_time"),
                ],
            },
        ),
    ]
