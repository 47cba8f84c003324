"""Books the answers that a coding agent has recorded in its own files, each once.

This is history, so it warns nobody and trips no breaker. Its rows have the source `import`.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q
from django.db.models.lookups import Exact
from msgspec.structs import replace

from budgets.access import keys, sessions
from budgets.accounting import counters, ledger, running_totals
from budgets.accounting.balances import Need, balance_of, checks_at
from budgets.models import Entry, Key, Total, Turn
from budgets.models.fields import label_value
from budgets.rules.amounts import ONE, Amounts, add_to
from budgets.rules.costs import Cost
from budgets.rules.labels import PERSON, Labels
from budgets.rules.limits import Budget
from budgets.rules.models import model_name
from budgets.rules.verdict import Balance
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction
from budgets.store.writer import Command
from budgets.turns import placement

# How the id of an answer begins when its record does not have the provider's.
MADE_UP = "local-"
# How far the time in a file may be from the start of the gateway's call for the same answer.
SAME_CALL_WITHIN = timedelta(hours=1)

TOO_OLD = "The ledger keeps no rows that old, so it cannot tell whether it has counted them."
UNDER_WAY = "The gateway has a call of that session under way, and books it itself."
REPORTED = "The session's total has been reported already, as spendgate-exec does."


@dataclass(frozen=True, slots=True)
class Answer:
    id: str
    at: datetime
    # One for each model that it used, the main one first.
    costs: Sequence[Cost]
    # Its session and project. A key's pinned labels beat these.
    labels: Labels
    program: str = ""

    @property
    def tokens(self) -> tuple[int, int]:
        return _tokens_of(self.costs)


@dataclass(frozen=True, slots=True)
class Row:
    """A ledger row that is to be written."""

    place: Need
    at: datetime
    cost: Cost
    is_further_model: bool = False
    # For what an answer has grown by since it was imported: its first row.
    restates: int | None = None


@dataclass
class Plan:
    rows: list[Row] = field(default_factory=list)
    # How many answers there are of each sort. Estimates are among the new ones.
    new: int = 0
    known: int = 0
    estimates: int = 0
    # Why, by the answer's id.
    left_out: dict[str, str] = field(default_factory=dict)
    # The enforced budgets whose present periods it adds to, as they stood before, and how much.
    budgets: list[tuple[Balance, int]] = field(default_factory=list)

    @property
    def cost(self) -> Amounts:
        total: Amounts = {}
        for row in self.rows:
            add_to(total, row.cost.amounts)
        return total


def record(key: Key, answers: Sequence[Answer]) -> Command[Plan]:
    def apply(tx: Transaction) -> Plan:
        planned = plan(tx, key, answers)
        programs = {answer.id: answer.program for answer in answers}
        for row in planned.rows:
            sessions.note_use(tx, key, row.place, programs[row.cost.answer_id])
            ledger.post(
                tx,
                row.place,
                row.at,
                row.cost,
                Entry.Source.IMPORT,
                is_further_model=row.is_further_model,
                restates=row.restates,
            )
        return planned

    return Command(apply)


def plan(tx: Transaction, key: Key, answers: Sequence[Answer]) -> Plan:
    """What `record` would do. It changes nothing."""
    key = keys.live(tx, key)
    planned = Plan()
    if not answers:
        return planned
    # Rows of this very commit count too.
    tx.flush()
    past = _Past(tx, key, answers)
    # Of an answer that comes twice, the largest.
    for answer in {each.id: each for each in sorted(answers, key=lambda a: a.tokens)}.values():
        place = _place_of(tx, key, answer)
        if booked := past.rows_of(answer, place):
            rows = _growth(place, answer, booked)
        elif past.has_copy_of(answer):
            rows = []
        elif reason := past.reason_to_leave_out(answer, place):
            planned.left_out[answer.id] = reason
            continue
        else:
            rows = _rows(place, answer)
        planned.rows += rows
        planned.new += bool(rows)
        planned.known += not rows
        planned.estimates += any(row.cost.estimate for row in rows)
    planned.rows.sort(key=lambda row: row.at)
    planned.budgets = _added_to_budgets(tx, planned.rows)
    return planned


def _tokens_of(parts: Sequence[Cost] | Sequence[Entry]) -> tuple[int, int]:
    return sum(part.input_tokens for part in parts), sum(part.output_tokens for part in parts)


def _is_holders(key: Key, work: Place) -> bool:
    """Whether some work is of the key's holder: its person, or else the key itself."""
    is_persons = PERSON in key.labels and work.labels.get(PERSON) == key.labels[PERSON]
    return bool(is_persons or work.labels.get("key") == key.name)


def _holders_keys(key: Key) -> list[int]:
    """Their ids, with the revoked ones."""
    is_theirs = Q(name=key.name)
    if person := key.labels.get(PERSON):
        is_theirs |= Q(Exact(label_value(PERSON), person))
    return list(Key.objects.filter(is_theirs).values_list("id", flat=True))


def _session_of(work: Place) -> str:
    """As its caller named it. One person's keys may be bound differently, and store it apart."""
    return sessions.as_called(work.labels.get("session", ""))


class _Past:
    """What the ledger has of some answers already, read once for all of them."""

    def __init__(self, tx: Transaction, key: Key, answers: Sequence[Answer]) -> None:
        self._tx, self._key = tx, key
        self._by_id: defaultdict[str, list[Entry]] = defaultdict(list)
        self._perhaps_holders: defaultdict[tuple[str, datetime], list[Entry]] = defaultdict(list)
        # The second condition lets the database use the index.
        named = Entry.objects.filter(~Q(answer_id=""), answer_id__in=[a.id for a in answers])
        session_of = {answer.id: answer.labels.get("session", "") for answer in answers}
        for row in named.order_by("id"):
            # The gateway has booked this very call, whichever key made it.
            session = session_of[row.answer_id]
            is_same_call = row.turn and session and _session_of(row) == session
            if is_same_call or _is_holders(key, row):
                self._by_id[row.answer_id].append(row)
            elif not row.turn and (PERSON in row.labels) != (PERSON in key.labels):
                self._perhaps_holders[row.answer_id, row.at].append(row)
        self._by_counts = self._calls_by_counts([a for a in answers if a.id not in self._by_id])
        open_calls = Turn.objects.filter(expires_at__isnull=False).exclude(provider="")
        self._open_calls = [turn for turn in open_calls if _is_holders(key, turn)]
        self._reported = running_totals.reported_by(tx, _holders_keys(key), {*session_of.values()})
        days = {tx.calendar.at(answer.at).day.key for answer in answers}
        # Not through `tx.totals`, which would first add up all that is pending.
        totals = Total.objects.filter(key__in=[Total.key_of(day, "brain", "") for day in days])
        self._pruned_days = {total.period for total in totals if total.pruned}

    def rows_of(self, answer: Answer, place: Need) -> list[Entry]:
        """Where either side lacks the provider's id, a session and its counts tell a call."""
        if rows := self._by_id.get(answer.id):
            return rows
        alike = self._by_counts.get((_session_of(place), *answer.tokens), [])
        return [row for row in alike if answer.id.startswith(MADE_UP) or not row.answer_id]

    def has_copy_of(self, answer: Answer) -> bool:
        """Whether it was imported under no person and now comes under one, or the other way round.

        Nothing says who holds a key that names no person. So all of the record has to agree, and
        a guessed id hides nobody's spend.
        """
        rows = self._perhaps_holders.get((answer.id, answer.at))
        return rows is not None and _tokens_of(rows) == answer.tokens

    def reason_to_leave_out(self, answer: Answer, place: Need) -> str:
        tx, session = self._tx, _session_of(place)
        is_past_keeping = answer.at < tx.now - timedelta(days=tx.brain.retention_days)
        if is_past_keeping or tx.calendar.at(answer.at).day.key in self._pruned_days:
            return TOO_OLD
        for call in self._open_calls:
            if _session_of(call) == session and answer.at > call.at - SAME_CALL_WITHIN:
                return UNDER_WAY
        return REPORTED if answer.labels.get("session") in self._reported else ""

    def _calls_by_counts(self, answers: list[Answer]) -> dict[tuple[object, ...], list[Entry]]:
        found: dict[tuple[object, ...], list[Entry]] = {}
        if not answers:
            return found
        times = [answer.at for answer in answers]
        calls = Entry.objects.filter(
            source=Entry.Source.TURN,
            at__range=(min(times) - SAME_CALL_WITHIN, max(times) + SAME_CALL_WITHIN),
            input_tokens__in={answer.tokens[0] for answer in answers},
            output_tokens__in={answer.tokens[1] for answer in answers},
        )
        for row in calls:
            if "session" in row.labels and _is_holders(self._key, row):
                counts = _session_of(row), row.input_tokens, row.output_tokens
                found.setdefault(counts, []).append(row)
        return found


def _place_of(tx: Transaction, key: Key, answer: Answer) -> Need:
    labels = placement.labels_of(tx, key, {}, {}, answer.labels)
    return Need(keys.role_for(key, ""), placement.scenario_of(tx, key, "", None), labels=labels)


def _rows(place: Need, answer: Answer) -> list[Row]:
    return [
        Row(_served(place, cost), answer.at, replace(cost, answer_id=answer.id), number > 0)
        for number, cost in enumerate(answer.costs)
    ]


def _served(place: Need, cost: Cost) -> Need:
    return replace(place, labels=placement.as_served(place.labels, cost))


def _growth(place: Need, answer: Answer, booked: list[Entry]) -> list[Row]:
    """An answer that was imported while it was being written has more output the next time."""
    if any(row.source != Entry.Source.IMPORT for row in booked):
        return []
    first, grown = booked[0], []
    for row in _rows(place, answer):
        cost = row.cost
        same = [each for each in booked if model_name(each.model) == model_name(cost.model)]
        read_before, made_before = _tokens_of(same)
        read, made = cost.input_tokens - read_before, cost.output_tokens - made_before
        if made > 0 and read >= 0:
            difference = Cost(
                price=max(cost.price - sum(each.usd_list for each in same), 0),
                subscription=first.subscription,
                units={"tokens": (read + made) * ONE},
                provider=cost.provider,
                model=cost.model,
                input_tokens=read,
                output_tokens=made,
                estimate=cost.estimate,
                note="The rest of an answer that was imported before it had ended.",
                answer_id=answer.id,
            )
            grown.append(Row(row.place, first.at, difference, restates=first.id))
    return grown


def _added_to_budgets(tx: Transaction, rows: list[Row]) -> list[tuple[Balance, int]]:
    added: Counter[Budget] = Counter()
    for row in rows:
        for check in checks_at(tx, row.place, row.at):
            budget, limit = check.budget, check.limit
            is_present = check.resets_at is None or check.resets_at > tx.now
            if is_present and not (limit.is_watched or counters.is_before(row.at, limit.since)):
                added[budget] += row.cost.amounts.get(budget.unit, 0)
    balances = ((balance_of(tx, budget), amount) for budget, amount in added.items() if amount)
    return [(balance, amount) for balance, amount in balances if balance]
