from typing import Any

from django.db import connection, models


class SumField(models.BigIntegerField):
    """An integer that may outgrow 64 bits, as a sum of a hundred of the largest amounts does.

    A commit that failed on it would fail for every caller. Past 64 bits, which is nine billion
    dollars, PostgreSQL stays exact and SQLite rounds.
    """

    def db_type(self, connection: Any) -> str:
        return "numeric"

    def from_db_value(self, value: Any, *_: Any) -> int | None:
        return None if value is None else int(value)


def label_value(name: str) -> models.Func:
    """The text of one label in a row's `labels`, or NULL."""
    # On SQLite, Django's lookups by key would read a value such as "42" or "null" as JSON.
    if connection.vendor == "postgresql":
        function, path = "jsonb_extract_path_text", name
    else:
        function, path = "json_extract", f'$."{name}"'
    return models.Func(
        "labels", models.Value(path), function=function, output_field=models.TextField()
    )
