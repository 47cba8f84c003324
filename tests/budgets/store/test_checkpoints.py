"""SQLite's log is copied into the database only while nobody can write, and so stays small."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import ConnectionHandler

from budgets.store import checkpoints
from spendgate.settings.environment import sqlite_database

LOG_BYTES = 100_000


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.sqlite3"


@pytest.fixture
def cursor(path, monkeypatch, django_db_blocker):
    """On a connection that is set up as the product's are, but for a shorter log."""
    monkeypatch.setattr(checkpoints, "LOG_BYTES", LOG_BYTES)
    connection = ConnectionHandler({"default": sqlite_database(path)})["default"]
    with django_db_blocker.unblock(), closing(connection), connection.cursor() as cursor:
        cursor.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        cursor.execute("CREATE TABLE rows (body)")
        yield cursor


def write(cursor, size):
    cursor.execute("INSERT INTO rows VALUES (zeroblob(%s))", [size])


@pytest.mark.parametrize("in_transactions", [False, True])
def test_the_log_stays_small_with_no_automatic_checkpoints(cursor, path, in_transactions):
    assert cursor.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
    for _ in range(30):
        if in_transactions:
            cursor.execute("BEGIN IMMEDIATE")
        write(cursor, 30_000)
        if in_transactions:
            cursor.execute("COMMIT")
    assert Path(f"{path}-wal").stat().st_size < 2 * LOG_BYTES
    assert cursor.execute("SELECT sum(length(body)) FROM rows").fetchone() == (900_000,)


def test_no_checkpoint_starts_while_another_connection_could_commit(cursor, path):
    write(cursor, 2 * LOG_BYTES)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        checkpoints.checkpoint_if_due(path)
        assert path.stat().st_size < LOG_BYTES
    checkpoints.checkpoint_if_due(path)
    assert path.stat().st_size > 2 * LOG_BYTES
