from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from budgets.migrations._operations import AddColumn


def mark_guessed_rows(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Only its note says that an earlier row was charged the fallback rate."""
    rows = apps.get_model("budgets", "Entry").objects.using(schema_editor.connection.alias)
    rows.filter(estimate=True, note__contains="fallback rate").update(
        guessed_model=models.F("model")
    )


class Migration(migrations.Migration):
    dependencies = [
        ("budgets", "0002_incident"),
    ]

    operations = [
        AddColumn(
            model_name="entry",
            name="cache_read_tokens",
            field=models.BigIntegerField(default=0),
        ),
        AddColumn(
            model_name="entry",
            name="cache_write_tokens",
            field=models.BigIntegerField(default=0),
        ),
        AddColumn(
            model_name="entry",
            name="fitted_cap",
            field=models.BigIntegerField(null=True),
        ),
        AddColumn(
            model_name="entry",
            name="guessed_model",
            field=models.TextField(default=""),
        ),
        AddColumn(
            model_name="entry",
            name="priced_as",
            field=models.TextField(default=""),
        ),
        AddColumn(
            model_name="entry",
            name="usage",
            field=models.JSONField(default=dict),
        ),
        migrations.RunPython(mark_guessed_rows, migrations.RunPython.noop),
    ]
