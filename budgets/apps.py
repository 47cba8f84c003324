from django.apps import AppConfig
from django.db.backends.signals import connection_created

from budgets import released_names
from budgets.store.connections import prepare_sqlite


class BudgetsConfig(AppConfig):
    name = "budgets"

    def ready(self) -> None:
        connection_created.connect(prepare_sqlite)
        released_names.restore_names()
