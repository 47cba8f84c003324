from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("budgets", "0012_fill_counters_totals_and_labels")]

    operations = [
        migrations.DeleteModel("Share"),
        migrations.DeleteModel("Total"),
        migrations.RenameModel("Rollup", "Total"),
        migrations.AddIndex(
            "entry", models.Index(fields=["label_set", "at"], name="entry_by_label_set")
        ),
    ]
