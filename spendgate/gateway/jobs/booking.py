"""Prices a job that has ended, and books it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from budgets.models import Job, Turn
from budgets.pricing import tally
from budgets.pricing.prices import PriceList
from budgets.pricing.usage import Usage, get, items, label
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from budgets.rules.models import model_name
from budgets.rules.wording import counted
from budgets.store.transaction import Transaction
from budgets.store.writer import Command
from budgets.turns import jobs
from spendgate.gateway import memory
from spendgate.gateway.apis.job_kind import JobState
from spendgate.gateway.bound import input_size
from spendgate.gateway.bound.worst_case import LARGEST_WINDOW
from spendgate.gateway.jobs import record
from spendgate.gateway.memory import Count, Fact
from spendgate.gateway.settle.charges import UNSEEN_TOKENS_PER_SECOND
from spendgate.gateway.usage.meter import decoded

Costs = list[tuple[str, Cost]]


class Results:
    """The usage in a batch's results, which come a line at a time."""

    def __init__(self, job: Job, prices: PriceList) -> None:
        self._job, self._prices, self._kind = job, prices, record.kind_of(job)
        self.files_written: list[str] = []
        self._tally = tally.Tally(prices.rates)
        self._answers = self._priced = 0

    def add(self, line: bytes) -> None:
        if (answer := self._kind.answer_in(decoded(line))) is not None:
            self._answers += 1
            self.files_written += self._kind.files_written(answer)
            with suppress(Invalid):
                self._tally.add(self._prices.read(answer))
                self._priced += 1

    def costs(self, turn: Turn, state: JobState) -> Costs:
        costs = _priced(self._prices, self._tally.sums)
        requests = self._job.requests
        if unknown := min(max(state.answered, self._answers) - self._priced, requests):
            note = f"No usage was found for {counted(unknown, 'request')}, charged as reserved."
            costs += jobs.as_reserved(turn, unknown / requests, note)
        return costs


def of_batch(job: Job, costs: Costs, file_ids: Sequence[str] = ()) -> Command[None]:
    return Command(lambda tx: _book(tx, job, costs, {**record.makers_of(job, list(file_ids))}))


def of_vanished(job: Job, turn: Turn) -> Command[None]:
    note = "The provider no longer has the job, so its reservation was charged."
    return of_batch(job, jobs.as_reserved(turn, 1, note))


def of_response(job_id: str, response: dict[str, Any]) -> Command[None]:
    """For a background call, whose last state is its answer."""

    def apply(tx: Transaction) -> None:
        job, turn = Job.objects.filter(id=job_id).first(), tx.turns.get(job_id)
        if not (job and turn):
            return
        prices, parts = record.prices_of(tx, job, turn), list[Usage]()
        item_ids = [id for item in items(response, "output") if (id := label(item, "id"))]
        facts: dict[str, Fact] = {**record.makers_of(job, item_ids)}
        with suppress(Invalid):
            parts = prices.read(response)
            answer = input_size.answer_key(job.provider["url"], job.provider_id)
            facts[answer] = Count(parts[0].input_tokens + parts[0].output_tokens)
        if not parts and not _did_nothing(response):
            parts = [_estimate(tx, job, turn, prices)]
        if parts and job.provider["prices"] == "openai":
            parts[0] = replace(parts[0], completion_window=job.details["window"])
        _book(tx, job, _priced(prices, [parts] if parts else []), facts)

    return Command(apply)


def _did_nothing(response: dict[str, Any]) -> bool:
    counts = [get(response, "usage", name) for name in ("input_tokens", "output_tokens")]
    return counts == [0, 0] or (response.get("status") == "failed" and not response.get("output"))


def _estimate(tx: Transaction, job: Job, turn: Turn, prices: PriceList) -> Usage:
    """As for a stream whose caller has hung up."""
    written = round((tx.now - job.at).total_seconds() * UNSEEN_TOKENS_PER_SECOND)
    window = prices.context_window(turn.model) or LARGEST_WINDOW
    counts = {
        "input": min(job.details["input"], window),
        "output": min(written, job.details["cap"]),
    }
    note = "The background call ended with no usage. Its tokens were estimated."
    return Usage(turn.model, counts, note=note)


def _priced(prices: PriceList, sums: Iterable[list[Usage]]) -> Costs:
    """Each cost with the model that was asked for, whatever name answered."""
    costs = []
    for parts in sums:
        main, *others = prices.costs(parts)
        costs += [(prices.asked_as(main.model), main), *((each.model, each) for each in others)]
    return costs


def _book(tx: Transaction, job: Job, costs: Costs, facts: dict[str, Fact]) -> None:
    by_model: defaultdict[str, list[Cost]] = defaultdict(list)
    for model, cost in costs:
        by_model[model_name(model)].append(cost)
    marks = {
        "answer_id": job.provider_id,
        "subscription": job.details["is_subscription"],
        "is_callers_own": job.details["is_callers_own"],
        "fitted_cap": job.details.get("fitted_cap"),
    }
    totals = [(model, replace(tally.total(its), **marks)) for model, its in by_model.items()]
    jobs.book(tx, job.id, totals)
    memory.keep(tx, facts)
