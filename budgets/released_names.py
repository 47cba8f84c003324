"""Keeps the import paths and names of earlier releases working. Nothing else may use them.

Importing an old path gives a stand-in module, which looks each name up where it lives today.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import cache, wraps
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any

# A released module, and the modules that hold its contents. One that still exists is listed only
# if it has lost or renamed something, and then it comes first in its own list.
MODULES = {
    "budgets.actors": ["budgets.rules.actors"],
    "budgets.amounts": ["budgets.rules.amounts"],
    "budgets.audit": ["budgets.maintenance.audit"],
    "budgets.changes": ["budgets.rules.limit_diff"],
    "budgets.configure": ["budgets.controls.apply_limits"],
    "budgets.costs": ["budgets.rules.costs"],
    "budgets.errors": ["budgets.rules.errors"],
    "budgets.estimates": ["budgets.reports.estimates"],
    "budgets.events": ["budgets.accounting.events"],
    "budgets.files": ["budgets.limit_files"],
    "budgets.files.entries": ["budgets.limit_files.settings_list"],
    "budgets.files.folder": ["budgets.limit_files.manifest_folder"],
    "budgets.files.layouts": ["budgets.limit_files.layouts"],
    "budgets.files.native": ["budgets.limit_files.native"],
    "budgets.files.nodes": ["budgets.limit_files.nodes"],
    "budgets.files.parsing": ["budgets.limit_files.parsing"],
    "budgets.files.values": ["budgets.limit_files.values"],
    "budgets.forecasts": ["budgets.reports.forecasts"],
    "budgets.freezes": ["budgets.controls.freezes"],
    "budgets.insights": ["budgets.reports.top_spenders", "budgets.reports.backtest"],
    "budgets.keys": ["budgets.keys", "budgets.controls.revoking"],
    "budgets.ledger": [
        "budgets.accounting.ledger",
        "budgets.accounting.units",
        "budgets.controls.corrections",
    ],
    "budgets.limits": ["budgets.rules.limits"],
    "budgets.models.questions": ["budgets.models.approvals"],
    "budgets.models.rules": ["budgets.models.config"],
    "budgets.names": ["budgets.rules.names"],
    "budgets.needs": ["budgets.accounting.balances"],
    "budgets.notices": ["budgets.accounting.warnings"],
    "budgets.proposals": ["budgets.controls.agent_changes"],
    "budgets.questions": ["budgets.approvals.lifecycle"],
    "budgets.raises": ["budgets.controls.raises"],
    "budgets.rates": ["budgets.rules.rates"],
    "budgets.requests": ["budgets.approvals.agent_requests"],
    "budgets.retention": ["budgets.maintenance.retention"],
    "budgets.review": ["budgets.runs.resuming"],
    "budgets.run_costs": ["budgets.reports.run_costs"],
    "budgets.runs.owners": ["budgets.runs.owner_actions"],
    "budgets.runs.reading": ["budgets.runs.serializers"],
    "budgets.runs.runners": ["budgets.runs.agent_actions"],
    "budgets.standing": ["budgets.rules.verdict"],
    "budgets.status": ["budgets.reports.status"],
    "budgets.stops": ["budgets.approvals.incidents"],
    "budgets.store.book": ["budgets.store.transaction"],
    "budgets.store.rulebook": ["budgets.store.config_cache"],
    "budgets.store.tables": ["budgets.store.bulk_sql"],
    "budgets.timelines": ["budgets.reports.timelines"],
    "budgets.times": ["budgets.rules.time_text"],
    "budgets.turns.admission": ["budgets.turns.admission", "budgets.turns.placement"],
    "budgets.turns.asks": ["budgets.turns.types", "budgets.turns.placement"],
    "budgets.turns.waiting": ["budgets.turns.waiting", "budgets.turns.admission"],
    "budgets.turns.leases": ["budgets.turns.expiry", "budgets.turns.settlement"],
    "budgets.turns.settlement": ["budgets.turns.settlement", "budgets.turns.usage_reports"],
    "budgets.upkeep": ["budgets.maintenance.overdue"],
    "budgets.windows": ["budgets.rules.windows"],
    "hitl.answers": ["hitl.approvals.answers"],
    "hitl.cards": ["hitl.approvals.card_view", "budgets.rules.wording"],
    "hitl.deliveries": ["hitl.outbox.deliveries"],
    "hitl.dispatch": ["hitl.outbox.dispatch"],
    "hitl.health": ["hitl.outbox.health"],
    "hitl.invites": ["hitl.accounts.invites"],
    "hitl.people": ["hitl.accounts.people"],
    "hitl.routes": ["hitl.channels.webhooks.routes"],
    "hitl.telegram": ["hitl.channels.telegram"],
    "hitl.telegram.accounts": ["hitl.channels.telegram.accounts"],
    "hitl.telegram.actions": ["hitl.interactions.actions", "hitl.channels.telegram.chats"],
    "hitl.telegram.api": ["hitl.channels.telegram.api"],
    "hitl.telegram.buttons": ["hitl.channels.telegram.buttons", "hitl.interactions.buttons"],
    "hitl.telegram.chats": ["hitl.channels.telegram.chats", "hitl.outbox.queueing"],
    "hitl.telegram.commands": ["hitl.interactions.commands"],
    "hitl.telegram.floods": ["hitl.outbox.floods", "hitl.channels.base"],
    "hitl.telegram.messages": [
        "hitl.messages.message",
        "hitl.messages.cards",
        "hitl.messages.controls",
        "hitl.messages.notices",
    ],
    "hitl.telegram.notices": ["hitl.outbox.announcements", "hitl.messages.notices"],
    "hitl.telegram.poller": ["hitl.channels.telegram.poller", "hitl.channels.listening"],
    "hitl.telegram.sending": ["hitl.outbox.sending", "hitl.channels.telegram.sending"],
    "hitl.telegram.updates": ["hitl.channels.telegram.updates", "hitl.models.connections"],
    "hitl.models.deliveries": ["hitl.models.deliveries", "hitl.models.connections"],
    "hitl.webhooks": ["hitl.channels.webhooks.sending"],
    "budgets.models": ["budgets.models"],
}

# Released functions, classes and constants that have another name. A name with its module in
# front was renamed only there.
NAMES = {
    "budgets.turns.waiting.admit": "request_turn",
    "Book": "Transaction",
    "CARDS_A_MINUTE": "MOST_CARDS",
    "Question": "CardState",
    "Standing": "Balance",
    "Stop": "Incident",
    "WARNINGS_A_MINUTE": "MOST_WARNINGS",
    "brake": "freeze_button",
    "gather_warnings": "gather",
    "limited": "get_raisable_budget",
    "refusing": "blocking_budgets",
    "standing_behind": "balance_behind",
    "standing_of": "balance_of",
    "standings": "balances",
    "with_questions": "with_states",
}

# Released keyword arguments that have another name.
ARGUMENTS = {
    "book": "tx",
    "question": "state",
    "standing": "balance",
    "standings": "balances",
    "stop": "incident",
}

# Classes with a field, a property or an argument that is in ARGUMENTS.
CLASSES = [
    "budgets.turns.types.Refusal",
    "hitl.approvals.answers.NeedsConfirmation",
    "hitl.approvals.card_view.CardView",
    "hitl.models.cards.Card",
]


def install() -> None:
    """Make the old paths importable. The first migration needs one, so this runs on import."""
    sys.meta_path.append(_OldPaths())


def restore_names() -> None:
    """Give the modules and classes that still exist their old names. It needs Django's models."""
    for path, homes in MODULES.items():
        if path in homes:
            _forward(import_module(path))
    for path in CLASSES:
        module, _, name = path.rpartition(".")
        cls = getattr(import_module(module), name)
        cls.__init__ = _taking_old_arguments(cls.__init__)
        for old, new in ARGUMENTS.items():
            has_new = hasattr(cls, new) or new in inspect.get_annotations(cls)
            if has_new and not hasattr(cls, old):
                setattr(cls, old, property(attrgetter(new)))


class _OldPaths(MetaPathFinder, Loader):
    """Python asks this last, so only for modules that have no file."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in MODULES:
            return None
        is_package = any(other.startswith(f"{name}.") for other in MODULES)
        return ModuleSpec(name, self, is_package=is_package)

    def exec_module(self, module: ModuleType) -> None:
        _forward(module)


def _forward(module: ModuleType) -> None:
    homes = [import_module(path) for path in MODULES[module.__name__]]

    def find(name: str) -> Any:
        if f"{module.__name__}.{name}" in MODULES:
            return import_module(f"{module.__name__}.{name}")
        if name == "__all__":
            names = [*(each for home in homes for each in vars(home)), *NAMES]
            return [each for each in names if not each.startswith("_") and hasattr(module, each)]
        name = NAMES.get(f"{module.__name__}.{name}", name)
        for home in homes:
            for candidate in (name, NAMES.get(name)):
                if candidate in vars(home):
                    found = vars(home)[candidate]
                    return _taking_old_arguments(found) if inspect.isfunction(found) else found
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = find


@cache
def _taking_old_arguments(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters
    renamed = {old: new for old, new in ARGUMENTS.items() if new in parameters}
    if not renamed:
        return function

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **{renamed.get(name, name): v for name, v in kwargs.items()})

    return call
