"""An installation to measure: its limits, a key, an owner, and a way to look into its database."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager

import psycopg

from tests.support.installation import Installation
from tests.support.programs import Postgres

PASSWORD = "a long benchmark password"
ROOMY = """
budget:
  brain: {day: 10000000, month: 10000000}
  role: {day: 10000000}
  scenario: {day: 10000000, run: 1000}
labels:
  session: {each: {total: 1000}}
breakers: {repeats: 10, failures: 20, spend: {usd: 10000000, minutes: 10}}
"""


class Rig(Installation):
    key = ""

    @property
    def on_postgres(self) -> bool:
        return "DATABASE_URL" in self.env

    def apply(self, limits: str) -> None:
        (self.folder / "limits.yaml").write_text(limits)
        self.run("apply", "limits.yaml", "--yes")

    def query(self, statement: str) -> list[tuple]:
        if self.on_postgres:
            connection = psycopg.connect(self.env["DATABASE_URL"], autocommit=True)
        else:
            path = self.folder / "data" / "spendgate.sqlite3"
            connection = sqlite3.connect(path, timeout=30, isolation_level=None)
        with closing(connection):
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def rig(postgres: Postgres | None, limits: str = ROOMY, **settings: str) -> Iterator[Rig]:
    """On a new database of this PostgreSQL, or else on SQLite."""
    settings |= {"DATABASE_URL": postgres.new_database()} if postgres else {}
    with (
        tempfile.TemporaryDirectory(prefix="spendgate-bench-") as folder,
        Rig(folder, **settings) as made,
    ):
        made.apply(limits)
        made.key = made.run("key", "add", "agent").stdout.strip()
        made.run("owner", "add", "owner", "--telegram-id", "1001", SPENDGATE_PASSWORD=PASSWORD)
        yield made
