"""What the server has recorded."""

from budgets.models import Entry, Run, Turn
from budgets.rules.amounts import to_text


def rows():
    return list(Entry.objects.order_by("id"))


def dollars(column="usd"):
    return [to_text(getattr(row, column)) for row in rows()]


def turns(state):
    return list(Turn.objects.filter(state=state).order_by("at"))


def only_run():
    return Run.objects.get()


def pay(run, usd=0.40):
    with run.turn(reserve=usd) as turn:
        turn.settle(usd=usd)
    return turn.id
