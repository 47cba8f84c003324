from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("budgets", "0001_initial"), ("hitl", "0001_initial")]

    operations = [
        migrations.AlterModelTable(name="stop", table="budgets_stop"),
        migrations.RenameModel(old_name="Stop", new_name="Incident"),
    ]
