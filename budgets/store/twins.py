"""Twins are names that differ only in case, such as Writer and writer.

They are different names, so a limit, a freeze or a rate on one does nothing to the other. That is
nearly always a slip. Nothing here reads every name, since a label may have any number of values.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet, Value
from django.db.models.functions import Lower

from budgets.models import Entry, Event, Total, Turn
from budgets.models.ledger import FOREVER
from budgets.rules.errors import Invalid
from budgets.rules.models import MODEL, model_name
from budgets.rules.rates import split_rate_name, undated
from budgets.rules.subject import Subject
from budgets.store import bulk_sql
from budgets.store.config_cache import CachedConfig


def total_key(subject: Subject) -> str:
    return Total.key_of(FOREVER, *subject)


def in_use(dimension: str) -> QuerySet[Any]:
    """A total for each name that work has had. Filters on `lower` go by an index."""
    totals = Total.objects.filter(scope=dimension, last_at__isnull=False)
    return totals.annotate(lower=Lower("name"))


def twin_of(subject: Subject) -> str:
    """The name in use that was probably meant. Empty if there is none, or it is in use itself."""
    dimension, name = subject
    found = set(in_use(dimension).filter(lower=Lower(Value(name))).values_list("name", flat=True))
    # SQLite knows the case of ASCII letters alone, so the usual spellings are tried as well.
    usual = {name.lower(), name.upper(), name.title(), name.capitalize()}
    by_key = Total.objects.filter(key__in=[total_key(Subject(dimension, each)) for each in usual])
    found.update(by_key.values_list("name", flat=True))
    return "" if name in found else min(found, default="")


def twin_of_rate(rate_name: str) -> str:
    """A model counts under one name, but its rate is found by the provider's own spelling."""
    model, _ = split_rate_name(rate_name)
    total = Total.objects.filter(key=total_key(Subject.label(MODEL, model))).first()
    return _other_spelling(model, total) if total else ""


def refuse(subject: Subject, twin: str) -> None:
    if twin:
        raise Invalid(
            f'No work has had the {subject.dimension} "{subject.value}", but some has had '
            f'"{twin}". Upper and lower case count, so write it that way.'
        )


def new_among(rules: CachedConfig, names: Iterable[tuple[str, str]]) -> list[str]:
    """The keys of the totals that have yet to begin, of those names that may escape a rule."""
    ruled = rules.ruled_in_any_case
    keys = dict.fromkeys(
        total_key(Subject(scope, name))
        for scope, name in names
        if scope == MODEL or (scope, name.casefold()) in ruled
    )
    begun = {total.key for total in bulk_sql.load(Total, "key", list(keys)) if total.first_at}
    return [key for key in keys if key not in begun]


def to_tell(
    rules: CachedConfig, first_seen: Sequence[Total]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The summary and data of an event for each new name whose twin has a rule that it escapes."""
    told = set()
    for total in first_seen:
        new = Subject(total.scope, total.name)
        for ruled, twin in _escaped(rules, new, total):
            # A caller can make up any number of spellings, and owners hear of the first.
            earlier = Event.objects.filter(type=Event.Type.NAME_MISMATCHED)
            if ruled in told or earlier.filter(data__expected=ruled.text).exists():
                continue
            told.add(ruled)
            summary = (
                f'Work has begun with the {new.dimension} "{twin}". What is set for '
                f'"{ruled.value}" does not apply to it, because upper and lower case count.'
            )
            yield summary, {"scope": new.scope, "id": new.name, "expected": ruled.text}


def _escaped(rules: CachedConfig, new: Subject, total: Total) -> Iterator[tuple[Subject, str]]:
    ruled = rules.ruled_in_any_case.get(Subject(new.dimension, new.value.casefold()), [])
    if ruled and new not in ruled:
        yield ruled[0], new.value
    if new.dimension == MODEL:
        for model in {split_rate_name(name)[0] for name in rules.config.rates}:
            if model_name(model) == new.value and (twin := _other_spelling(model, total)):
                yield Subject(MODEL, model), twin


def _other_spelling(model: str, total: Total) -> str:
    """Going by the first and the latest call under the model's name."""
    spellings: set[str] = set()
    for table in (Entry, Turn):
        calls = table.objects.filter(at__in=[total.first_at, total.last_at])
        spellings.update(calls.values_list("model", flat=True))
    spellings.update([undated(each) for each in spellings])
    if model in spellings or Entry.objects.filter(model=model).exists():
        return ""
    return min((each for each in spellings if each.casefold() == model.casefold()), default="")
