"""The ledger as CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from django.db.models import Max, Q, QuerySet

from budgets.models import Entry
from budgets.rules.amounts import to_text, to_texts

CHUNK_ROWS = 1000
TEXTS = ("source", "role", "scenario", "run", "turn", "kind", "provider", "model", "note")
NUMBERS = ("input_tokens", "output_tokens", "corrects")
HEADINGS = ("id", "at", "recorded_at", "billing", "usd", "usd_list", "units", "estimate")
CACHE_COUNTS = ("cache_read_tokens", "cache_write_tokens")

# Where a cell could start with a formula's sign. In many countries, spreadsheets split at ";".
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])""")


def lines(rows: QuerySet[Entry], zone: tzinfo) -> Iterator[str]:
    """Oldest first. Each chunk is a query of its own, so a slow reader holds no transaction."""
    rows = rows.filter(id__lte=Entry.objects.aggregate(last=Max("id"))["last"] or 0)
    columns = {*HEADINGS, *NUMBERS, *TEXTS, *CACHE_COUNTS, "labels", "subscription"} - {"billing"}
    ordered = rest = rows.order_by("at", "id").values_list(*sorted(columns), named=True)
    # Without the byte-order mark, Excel misreads names that are not ASCII.
    yield "\ufeff" + _as_csv([[*HEADINGS, *NUMBERS, *TEXTS, "labels", *CACHE_COUNTS]])
    while chunk := list(rest[:CHUNK_ROWS]):
        yield _as_csv([_cells(row, zone) for row in chunk])
        last = chunk[-1]
        rest = ordered.filter(Q(at__gt=last.at) | Q(id__gt=last.id), at__gte=last.at)


def _cells(row: Any, zone: tzinfo) -> list[object]:
    return [
        row.id,
        *(at.astimezone(zone).isoformat("T", "seconds") for at in (row.at, row.recorded_at)),
        "subscription" if row.subscription else "metered",
        to_text(row.usd),
        to_text(row.usd_list),
        json.dumps(to_texts(row.units), sort_keys=True),
        "true" if row.estimate else "false",
        *(getattr(row, column) for column in NUMBERS),
        *(_FORMULA.sub("'", getattr(row, column)) for column in TEXTS),
        _labels_cell(row.labels),
        *(getattr(row, column) for column in CACHE_COUNTS),
    ]


def _labels_cell(labels: dict[str, str]) -> str:
    """JSON, in which ";" is escaped, so that a spreadsheet which splits at it finds no formula."""
    return json.dumps(labels, sort_keys=True, ensure_ascii=False).replace(";", r"\u003b")


def _as_csv(rows: list[list[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
