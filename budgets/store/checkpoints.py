"""Copies SQLite's write-ahead log into the database file, at a moment when nobody can write.

SQLite's automatic checkpoints start after a commit has let go of the write lock. In versions before
3.51.3, a checkpoint that starts just as another connection restarts the log can lose commits:
see "The WAL-Reset Bug" at sqlite.org/wal.html. So this takes their place.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

# Turns rewrite the same pages again and again, so rarer checkpoints copy far fewer in all.
# SQLite cuts the file back to this size whenever the log restarts, so a larger one is due.
LOG_BYTES = 32 * 1024 * 1024
PRAGMAS = ("wal_autocheckpoint = 0", f"journal_size_limit = {LOG_BYTES}")

_WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")


def before_writing(
    execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    """A Django execute wrapper, which makes the checkpoint before a write if one is due."""
    connection = context["connection"]
    if not connection.connection.in_transaction and sql.startswith(_WRITES):
        checkpoint_if_due(connection.settings_dict["NAME"])
    return execute(sql, params, many, context)


def checkpoint_if_due(path: str) -> None:
    # If another connection has the lock, or the disk is full, a later write tries again.
    with suppress(FileNotFoundError, sqlite3.OperationalError):
        if os.stat(f"{path}-wal").st_size > LOG_BYTES:  # noqa: PTH116  (this runs on every write)
            # A connection cannot make a checkpoint inside its own transaction, so it takes two.
            with _connect(path) as holder, _connect(path) as copier:
                holder.execute("BEGIN IMMEDIATE")
                copier.execute("PRAGMA fullfsync = ON")
                copier.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _connect(path: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=0))
