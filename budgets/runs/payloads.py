"""The JSON values kept with a run: what it started with, its steps, queued input, its result."""

import json
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Length

from budgets.models import Payload, Run, Turn
from budgets.rules.errors import Invalid, Rejected
from budgets.store.transaction import Transaction

MAX_BYTES = 256 * 1024
MAX_STEPS = 10_000
MAX_QUEUED = 100
# Values are decoded while others wait, so one answer holds about this much of them at most.
MAX_CHARACTERS_AT_ONCE = 1024 * 1024


def encode(value: Any, field: str) -> str:
    try:
        body = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        size = len(body.encode())
    except ValueError:
        raise Invalid("must be plain JSON, with no NaN or Infinity", field=field) from None
    if size > MAX_BYTES:
        message = f"{field}: is {size:,} bytes as JSON, and the most is {MAX_BYTES:,}."
        raise Rejected("too_large", message, field=field)
    return body


def find(run_id: str, kind: str, name: str = "") -> Payload | None:
    return Payload.objects.filter(run=run_id, kind=kind, name=name).first()


def is_repeat(run: Run, kind: str, name: str, body: str) -> bool:
    """Whether this very value is already kept. Another value under its name is a conflict."""
    kept = find(run.id, kind, name)
    if kept and kept.value != json.loads(body):
        what = f'{kind} "{name}"' if name else kind
        raise Rejected("conflict", f'Run "{run.id}" already has {what}, with other content.')
    return kept is not None


def keep(tx: Transaction, run: Run, kind: str, name: str, body: str) -> None:
    Payload.objects.create(run=run.id, kind=kind, name=name, body=body, at=tx.now)


def check_room(run: Run, kind: str, most: int) -> None:
    if Payload.objects.filter(run=run.id, kind=kind, turn="").count() >= most:
        message = f'Run "{run.id}" already holds {most:,} of kind {kind}, which is the most.'
        raise Rejected("too_large", message)


def first_batch(payloads: QuerySet[Payload], most: int) -> tuple[QuerySet[Payload], bool]:
    """The oldest of them that fit in one answer, and whether there are more."""
    sizes = list(payloads.order_by("id").values_list("id", Length("body"))[: most + 1])
    ids, total = [], 0
    for id, size in sizes[:most]:
        total += size
        if total <= MAX_CHARACTERS_AT_ONCE:
            ids.append(id)
    return Payload.objects.filter(id__in=ids).order_by("id"), len(ids) < len(sizes)


def hand_over_input(tx: Transaction, run: Run, turn: Turn) -> None:
    """What does not fit in one answer stays queued for the turn after."""
    queued = Payload.objects.filter(run=run.id, kind=Payload.Kind.INPUT, turn="")
    batch, run.has_input = first_batch(queued, MAX_QUEUED)
    batch.update(turn=turn.id)
    turn.took_input = True
    tx.runs.save(run)


def take_back_input(tx: Transaction, turn: Turn) -> None:
    """Queue again what was handed to a turn that never ran, or whose caller has died."""
    if turn.took_input and (run := tx.runs.get(turn.run)):
        Payload.objects.filter(run=run.id, kind=Payload.Kind.INPUT, turn=turn.id).update(turn="")
        turn.took_input, run.has_input = False, True
        tx.runs.save(run)


def input_of(turn: Turn) -> list[Any]:
    if not turn.took_input:
        return []
    handed = Payload.objects.filter(run=turn.run, kind=Payload.Kind.INPUT, turn=turn.id)
    return [payload.value for payload in handed.order_by("id")]
