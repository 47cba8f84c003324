"""The `spendgate` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

import django
from django.core.exceptions import ImproperlyConfigured

from budgets.errors import Rejected
from budgets.store.connections import DATABASE_AWAY

COMMANDS = {
    "serve": "Serve the API and the dashboard.",
    "worker": "Raise and deliver cards for servers that share a Redis.",
    "owner": "Add an owner.",
    "key": "Add, list or revoke agents' keys.",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def main() -> NoReturn:
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser = Parser(
        prog="spendgate",
        description=f"A ceiling on what AI agents spend.\n\ncommands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND")
    command = parser.parse_args(sys.argv[1:2] or ["--help"]).command
    try:
        sys.exit(_run(command, sys.argv[2:]))
    except (Rejected, ImproperlyConfigured) as error:
        sys.exit(f"spendgate {command}: {error}")
    except DATABASE_AWAY as error:
        sys.exit(f"spendgate {command}: cannot use the database: {str(error).splitlines()[0]}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(command: str, arguments: list[str]) -> int | None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    os.environ["DJANGO_SETTINGS_MODULE"] = "spendgate.settings"
    django.setup()
    module = import_module(f"spendgate.commands.{command}")
    parser = Parser(prog=f"spendgate {command}", description=COMMANDS[command])
    module.add_arguments(parser)
    options = parser.parse_args(arguments)
    import_module("spendgate.schema").migrate()
    status: int | None = module.run(options)
    return status
