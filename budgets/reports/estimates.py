"""The rows of the ledger that are still guesses."""

from dataclasses import dataclass

from budgets.models import Entry, Period

RECENT_ROWS = 300


@dataclass
class Estimates:
    """Rows that are estimates for one reason, on one model."""

    model: str
    note: str
    rows: int = 0
    price: int = 0
    # Whether the model's price was guessed, and the listed model whose price stood in for it.
    is_unknown_model: bool = False
    priced_as: str = ""


def outstanding(period: Period | None) -> tuple[list[Estimates], bool]:
    """Those not corrected since, largest first, and whether there are older ones unread."""
    marked = Entry.objects.filter(estimate=True).order_by("-at")
    marked = marked.filter(at__gte=period.start, at__lt=period.end) if period else marked
    columns = ("id", "source", "turn", "model", "note", "usd_list", "guessed_model", "priced_as")
    rows = list(marked.values_list(*columns, named=True)[:RECENT_ROWS])
    corrections = Entry.objects.filter(corrects__in=[row.id for row in rows])
    corrected = set(corrections.values_list("corrects", flat=True))
    taken_back = {row.turn for row in rows if row.source == Entry.Source.CORRECTION}
    groups: dict[tuple[str, str], Estimates] = {}
    for row in rows:
        is_lapsed = row.turn in taken_back and row.source != Entry.Source.TURN
        if not is_lapsed and row.id not in corrected:
            model = row.guessed_model or row.model
            empty = Estimates(model, row.note, 0, 0, bool(row.guessed_model), row.priced_as)
            group = groups.setdefault((model, row.note), empty)
            group.rows += 1
            group.price += row.usd_list
    return sorted(groups.values(), key=lambda group: -group.price), len(rows) == RECENT_ROWS
