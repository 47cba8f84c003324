"""Brings the database up to date. Processes that start together take turns."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

MIGRATION_LOCK = 0x5347_0001


def migrate(alias: str = DEFAULT_DB_ALIAS) -> None:
    executor = MigrationExecutor(connections[alias])
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        # An upgrade of a large ledger takes a while, so it names each step. A first start is quick.
        verbosity = 0 if _is_new(alias) else 1
        with _alone(connections[alias]):
            options = {"verbosity": verbosity, "stdout": sys.stderr, "skip_checks": True}
            call_command("migrate", database=alias, **options)


def _is_new(alias: str) -> bool:
    """Whether its ledger is empty, as when another process is just making the database."""
    connection = connections[alias]
    if "budgets_entry" not in connection.introspection.table_names():
        return True
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM budgets_entry LIMIT 1")
        return cursor.fetchone() is None


@contextmanager
def _alone(connection: BaseDatabaseWrapper) -> Iterator[None]:
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(settings.DATA_FOLDER / "migrate.lock", timeout=600)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
        return
    with closing(connection), connection.cursor() as cursor:
        cursor.execute("SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        yield
