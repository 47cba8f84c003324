"""What a command does before it can use the data."""

import os

import django

from spendgate.runtime import migrate


def load_apps() -> None:
    """Read the settings, which makes the data folder. Models can be imported afterwards."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "spendgate.settings"
    django.setup()


def open_data() -> None:
    load_apps()
    migrate.migrate()
