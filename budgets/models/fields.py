from typing import Any

from django.db import models


class SumField(models.BigIntegerField):
    """An integer that may outgrow 64 bits, as a sum of a hundred of the largest amounts does.

    A commit that failed on it would fail for every caller. Past 64 bits, which is nine billion
    dollars, PostgreSQL stays exact and SQLite rounds.
    """

    def db_type(self, connection: Any) -> str:
        return "numeric"

    def from_db_value(self, value: Any, *_: Any) -> int | None:
        return None if value is None else int(value)
