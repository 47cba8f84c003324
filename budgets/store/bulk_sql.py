"""Reads and writes any number of a model's rows in one statement.

The rows travel as one JSON document. The statement's text is then constant, the driver handles
one parameter, and the work happens outside Python's global lock. On PostgreSQL it is also one
message, so a process cannot freeze half way through it and escape the session's timeouts.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from typing import Any, Generic, TypeVar, cast
from weakref import WeakKeyDictionary

from django.db import connection, models
from django.db.models import QuerySet
from django.db.models.base import ModelState
from pydantic_core import from_json, to_json

from budgets.models.fields import SumField

M = TypeVar("M", bound=models.Model)
# The model of a query may be a proxy of its table's.
N = TypeVar("N", bound=models.Model)

# An offset keeps a subquery apart. Merged, it would work a row out anew for each use of a column.
_KEPT_APART = "LIMIT -1 OFFSET 0"
# With a plain %s, Django would search the whole statement for it each time.
_SQLITE_ROWS = f"(SELECT value FROM json_each(%(rows)s) {_KEPT_APART})"

# For each connection to PostgreSQL, the names of the statements that it has prepared.
_prepared: WeakKeyDictionary[object, set[str]] = WeakKeyDictionary()


def load(model: type[M], by: str, keys: Collection[Any], *, lock: bool = False) -> list[M]:
    rows = load_values(model, (), by, keys, lock=lock)
    for place, convert in _converters(model):
        for row in rows:
            if row[place] is not None:
                row[place] = convert(row[place])
    columns = _columns(model)
    return [_instance(model, dict(zip(columns, row, strict=True))) for row in rows]


def new(model: type[M], /, **fields: Any) -> M:
    """The same as `model(**fields)`, in a quarter of the time. It is for the rows of every turn."""
    fixed, fresh = _defaults(model)
    values = fixed | fields
    for name, make in fresh:
        if name not in fields:
            values[name] = make()
    if len(values) != len(fixed):
        raise TypeError(f"{model.__name__} has no field {min(values.keys() - fixed.keys())}")
    return _instance(model, values)


def _instance(model: type[M], values: dict[str, Any]) -> M:
    # Django's constructor sends two signals and looks each field up, and nothing here needs either.
    row = object.__new__(model)
    values["_state"] = ModelState()
    row.__dict__ = values
    return row


@cache
def _columns(model: type[M]) -> list[str]:
    return [column.attname for column in model._meta.concrete_fields]


@cache
def _defaults(model: type[M]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    """Each field's default, and the functions of those that must be made afresh for each row."""
    columns = model._meta.concrete_fields
    fresh = [(c.attname, c.default) for c in columns if c.has_default() and callable(c.default)]
    return {column.attname: column.get_default() for column in columns}, fresh


def load_values(
    model: type[M], columns: tuple[str, ...], by: str, keys: Collection[Any], *, lock: bool = False
) -> list[list[Any]]:
    """Some columns of the rows, or all if none is named, as plain JSON in the model's order."""
    with connection.cursor() as cursor:
        statement = _select(connection.vendor, model, columns, by, lock)
        cursor.execute(statement, {"rows": to_json(keys).decode()})
        rows: list[list[Any]] = from_json(cursor.fetchone()[0] or "[]")
    return rows


def store(*tables: Sequence[models.Model]) -> None:
    """Insert rows, or replace those with the same primary key. Generated ids are not read back."""
    if not any(tables):
        return
    vendor, statements, documents = connection.vendor, [], []
    for rows in filter(None, tables):
        statement, values = _upsert(vendor, type(rows[0]))
        statements.append(statement if vendor == "sqlite" else _prepare(type(rows[0]), statement))
        documents.append(to_json(list(map(values, rows))).decode())
    with connection.cursor() as cursor:
        if vendor == "sqlite":
            for statement, document in zip(statements, documents, strict=True):
                cursor.execute(statement, {"rows": document})
        else:
            cursor.execute("; ".join(statements), documents)


def execute(statement: str, **documents: Sequence[Any]) -> None:
    """For a statement that reads its documents with `rows_as_table` or `texts_as_table`."""
    texts = {name: to_json(document).decode() for name, document in documents.items()}
    with connection.cursor() as cursor:
        cursor.execute(statement, texts)


def rows_as_table(vendor: str, model: type[M], names: Sequence[str]) -> str:
    """A subquery over the document `rows`, each of which has values for these columns."""
    by_name = {column.column: column for column in model._meta.concrete_fields}
    value = _sqlite_value if vendor == "sqlite" else _postgres_value
    values = ", ".join(f'{value(by_name[name], at)} AS "{name}"' for at, name in enumerate(names))
    if vendor == "sqlite":
        return f"(SELECT {values} FROM {_SQLITE_ROWS} {_KEPT_APART})"
    return f"(SELECT {values} FROM jsonb_array_elements(%(rows)s) OFFSET 0)"


def texts_as_table(vendor: str, document: str) -> str:
    """A table over a list of texts. Its column is `value`."""
    function = "json_each" if vendor == "sqlite" else "json_array_elements_text"
    return f"{function}(%({document})s)"


def _prepare(model: type[models.Model], insert: str) -> str:
    """Gives the statement that runs the insert, which takes longer to plan than to run.

    Queries are not prepared, since a plan that was made for a small table would outlive it.
    """
    connection.ensure_connection()
    # Logs of statements show only the name, so it says which table is written.
    name = f"store_{model._meta.db_table}"
    names = _prepared.setdefault(connection.connection, set())
    if name not in names:
        with connection.wrap_database_errors:
            connection.connection.execute(f"PREPARE {name} (jsonb) AS {insert}")
        names.add(name)
    return f"EXECUTE {name} (%s)"


class Rows(Generic[M]):
    """The rows of one table that a transaction has seen, each as one object."""

    def __init__(
        self, model: type[M], by: str = "", on_load: Callable[[M], M] | None = None
    ) -> None:
        self._on_load = on_load
        self._model = model
        self._by = by or model._meta.pk.attname
        self._seen: dict[str, M | None] = {}
        self._wanted: set[str] = set()
        self._changed: dict[str, M] = {}
        # The keys that the latest load found no row for.
        self.absent: set[str] = set()
        self.saves = 0

    @property
    def size(self) -> int:
        return len(self._seen)

    def want(self, *keys: str) -> None:
        """Have these come along with the next row that is loaded."""
        self._wanted.update(keys)

    def get(self, key: str) -> M | None:
        if row := self._seen.get(key):
            return row
        if key and key not in self._seen:
            keys = {key, *self._wanted}.difference(self._seen, [""])
            rows = load(self._model, self._by, keys)
            rows = list(map(self._on_load, rows)) if self._on_load else rows
            self._wanted.clear()
            self._seen.update(dict.fromkeys(keys))
            self._seen.update((getattr(row, self._by), row) for row in rows)
            self.absent = {key for key in keys if not self._seen[key]}
        return self._seen.get(key)

    def get_all(self, keys: Iterable[str]) -> list[M]:
        keys = list(keys)
        self.want(*keys)
        return [row for key in keys if (row := self.get(key))]

    def select(self, query: QuerySet[N]) -> list[N]:
        store(self.take_changed())
        return cast(list[N], self.get_all(query.values_list(self._by, flat=True)))

    def remember(self, row: M) -> M:
        self._seen[getattr(row, self._by)] = row
        return row

    def save(self, row: M) -> M:
        key = getattr(row, self._by)
        self._seen[key] = self._changed[key] = row
        self.saves += 1
        return row

    def forget(self) -> None:
        """Call after a query has changed the table. Write every change before that query."""
        self._seen.clear()
        self._wanted.clear()
        self.absent.clear()
        self.saves += 1

    def take_changed(self) -> list[M]:
        changed, self._changed = self._changed, {}
        return list(changed.values())


@cache
def _select(vendor: str, model: type[M], names: tuple[str, ...], by: str, lock: bool) -> str:
    table = model._meta.db_table
    columns = [c for c in model._meta.concrete_fields if not names or c.column in names]
    if vendor == "sqlite":
        values = ", ".join(
            f'json("{c.column}")' if isinstance(c, models.JSONField) else f'"{c.column}"'
            for c in columns
        )
        return (
            f"SELECT json_group_array(json_array({values})) FROM {table} "
            f'WHERE "{by}" IN (SELECT value FROM json_each(%(rows)s)) AND "{by}" IS NOT NULL'
        )
    values = ", ".join(f'"{c.column}"' for c in columns)
    kind = next(c for c in columns if c.column == by).cast_db_type(connection)
    return (
        f"SELECT json_agg(json_build_array({values}))::text FROM (SELECT * FROM {table} "
        f'WHERE "{by}" = ANY(ARRAY(SELECT json_array_elements_text(%(rows)s))::{kind}[])'
        f"{' FOR UPDATE' if lock else ''}) found"
    )


@cache
def _upsert(vendor: str, model: type[M]) -> tuple[str, Callable[[M], Any]]:
    meta = model._meta
    columns = [c for c in meta.concrete_fields if c is not meta.auto_field]
    names = ", ".join(f'"{c.column}"' for c in columns)
    if vendor == "sqlite":
        values = ", ".join(_sqlite_value(c, place) for place, c in enumerate(columns))
        source = f"{_SQLITE_ROWS} WHERE true"
    else:
        values = ", ".join(_postgres_value(c, place) for place, c in enumerate(columns))
        source = "jsonb_array_elements($1)"
    statement = f"INSERT INTO {meta.db_table} ({names}) SELECT {values} FROM {source}"
    if not meta.auto_field:
        fresh = [f'"{c.column}" = excluded."{c.column}"' for c in columns if _may_change(c)]
        statement += f' ON CONFLICT ("{meta.pk.column}") DO UPDATE SET {", ".join(fresh)}'
    return statement, attrgetter(*(c.attname for c in columns))


def _may_change(column: "models.Field[Any, Any]") -> bool:
    # SQLite rewrites every index that an update names, even when the value stays the same.
    return column.editable and not column.primary_key


def _sqlite_value(column: "models.Field[Any, Any]", place: int) -> str:
    value = f"json_extract(value, '$[{place}]')"
    if isinstance(column, models.DateTimeField):
        return f"replace(rtrim({value}, 'Z'), 'T', ' ')"
    return value


def _postgres_value(column: "models.Field[Any, Any]", place: int) -> str:
    if isinstance(column, models.JSONField):
        return f"value->{place}"
    return f"(value->>{place})::{column.cast_db_type(connection)}"


@cache
def _converters(model: type[M]) -> list[tuple[int, Callable[[Any], Any]]]:
    by_kind: dict[type, Callable[[Any], Any]] = {
        models.DateTimeField: _to_time,
        models.BooleanField: bool,
        SumField: int,
    }
    columns = enumerate(model._meta.concrete_fields)
    return [(place, by_kind[type(c)]) for place, c in columns if type(c) in by_kind]


def _to_time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
