"""The JSON values kept with a run: what it started with, its steps, queued input, its result."""

import json
from typing import Any

from budgets.models import Payload, Run, Turn
from budgets.rules.errors import Invalid, Rejected
from budgets.store.transaction import Transaction

MAX_BYTES = 256 * 1024
MAX_STEPS = 10_000
MAX_QUEUED = 100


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


def hand_over_input(tx: Transaction, run: Run, turn: Turn) -> None:
    Payload.objects.filter(run=run.id, kind=Payload.Kind.INPUT, turn="").update(turn=turn.id)
    turn.took_input, run.has_input = True, False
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
