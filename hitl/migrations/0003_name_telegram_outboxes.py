from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Cast


def name_them(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    outboxes = apps.get_model("hitl", "Outbox").objects.using(schema_editor.connection.alias)
    chats = outboxes.filter(chat__isnull=False)
    chats.update(channel="telegram", address=Cast("chat", models.TextField()))


class Migration(migrations.Migration):
    dependencies = [("hitl", "0002_channels_and_attention")]

    operations = [migrations.RunPython(name_them, migrations.RunPython.noop)]
