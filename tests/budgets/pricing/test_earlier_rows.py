import subprocess
import sys

UPGRADE = """
from spendgate.runtime import startup
startup.load_apps()
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

before = [("budgets", "0002_incident")]
apps = MigrationExecutor(connection).migrate(before).apps
for model, estimate, note in (
    ("acme", True, "No price is known for acme, so a high fallback rate was used."),
    ("gpt-5", True, "The caller hung up."),
    ("corrected", False, "It was charged the fallback rate."),
):
    times = dict.fromkeys(["at", "recorded_at"], timezone.now())
    counts = dict.fromkeys(["usd", "usd_list", "input_tokens", "output_tokens"], 0)
    apps.get_model("budgets", "Entry").objects.create(
        model=model, estimate=estimate, note=note, subscription=False, **times, **counts
    )
after = [("budgets", "0003_entry_cache_and_guesses")]
rows = MigrationExecutor(connection).migrate(after).apps.get_model("budgets", "Entry").objects
print(list(rows.order_by("id").values_list("guessed_model", flat=True)))
"""


def test_rows_that_were_charged_the_fallback_rate_are_marked_by_the_upgrade(fresh):
    printed = subprocess.check_output([sys.executable, "-c", UPGRADE], env=fresh.env, text=True)
    assert printed == "['acme', '', '']\n"
