"""Programs written against an earlier release find every name, and can pass the same arguments."""

import inspect
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from budgets import released_names
from tests.support.cast import open_cards, set_limit
from tests.support.installation import ROOT

RELEASED = Path(__file__).with_name("released_names.txt").read_text().splitlines()[1:]


def fault_in(line):
    path, _, arguments = line.removesuffix(")").partition("(")
    module, _, name = path.partition(":")
    try:
        found = reduce(getattr, name.split("."), import_module(module))
    except (ImportError, AttributeError) as error:
        return str(error)
    if not line.endswith(")"):
        return None
    signature = inspect.signature(found.__func__ if inspect.ismethod(found) else found)
    names = [n for n in arguments.split(", ") if n]
    names = [n if n in signature.parameters else released_names.ARGUMENTS.get(n, n) for n in names]
    by_position = names[: names.index("*")] if "*" in names else names
    if list(signature.parameters)[: len(by_position)] != by_position:
        return f"it takes {signature}"
    try:
        signature.bind(**{name: None for name in names if name != "*"})
    except TypeError as error:
        return str(error)
    return None


def test_every_released_name_is_there_and_takes_the_same_arguments():
    assert {line: fault for line in RELEASED if (fault := fault_in(line))} == {}


def test_a_program_uses_the_old_paths_keywords_and_fields(agent, owner):
    from budgets.store.book import read

    from budgets import stops
    from budgets.models import Incident, Stop
    from hitl import answers, cards

    set_limit("brain day", 1)
    refusal = agent.ask(2)
    [view] = cards.present(book=read(), cards=open_cards())
    assert Stop is Incident
    assert view.question == view.card.question == view.card.stop == Stop.objects.get()
    assert (
        view.standing == refusal.standings[0] == stops.standing_behind(read(), stop=view.question)
    )
    assert answers.typed_limit(standing=view.standing, typed="3", confirmed=False) == 3 * 10**9
    assert cards.CardView(view.card, "", "", standing=view.standing).balance == view.standing


def test_the_pure_rules_import_by_their_old_paths_without_django():
    program = (
        "import sys, budgets.files.layouts; from budgets.amounts import *; "
        "print(show(10**9), 'django' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True)
    assert printed == "$1.00 False\n"


def test_a_name_that_was_never_released_is_still_an_error():
    with pytest.raises(ImportError):
        from budgets.amounts import nothing  # noqa: F401
    with pytest.raises(ImportError):
        import_module("budgets.nothing")
