import getpass
import os
import sys
from argparse import ArgumentParser, Namespace

from budgets.rules.errors import Invalid
from hitl.accounts import people, preferences
from spendgate.commands.terminal import operator


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    add = actions.add_parser("add", help="the password comes from a prompt or SPENDGATE_PASSWORD")
    add.add_argument("name")
    add.add_argument("--telegram-id", type=int, metavar="N", help="their Telegram user id")
    add.add_argument("--email", default="", metavar="ADDRESS", help="where they get cards")


def run(options: Namespace) -> None:
    email = preferences.clean_email(options.email)
    person = people.draft(options.name, os.environ.get("SPENDGATE_PASSWORD") or _ask_password())
    person.telegram_id, person.email = options.telegram_id, email
    people.add(person, operator())
    print(f"{person.name} is now {'the primary' if person.is_primary else 'an'} owner.")


def _ask_password() -> str:
    if not sys.stdin.isatty():
        raise Invalid("there is no terminal to ask at. Set SPENDGATE_PASSWORD", field="password")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("The same again: "):
        raise Invalid("the two do not match", field="password")
    return password
