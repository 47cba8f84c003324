"""Reads the settings that come from the environment, and says how to mend a wrong one."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from django.core.management.utils import get_random_secret_key

from budgets.store.connections import LOCK_SECONDS

# A process that freezes while it has PostgreSQL's lock loses its session after this long.
FROZEN_MS = 4000

SQLITE_FILE = "spendgate.sqlite3"
MOVED_FILE = "spendgate.sqlite3.moved"
SECRET_KEY_FILE = "secret_key"


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def url(name: str, default: str = "", schemes: tuple[str, ...] = ("http", "https")) -> str:
    value = (text(name) or default).rstrip("/")
    try:
        parts = urlsplit(value)
        is_valid = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if value and not is_valid:
        raise ImproperlyConfigured(f"{name} must be an address like {schemes[0]}://host:port.")
    return value


def whole_number(name: str) -> int | None:
    try:
        return int(text(name)) if text(name) else None
    except ValueError:
        raise ImproperlyConfigured(f"{name} must be a whole number.") from None


def data_folder() -> Path:
    folder = Path(text("SPENDGATE_DATA") or platformdirs.user_data_dir("spendgate")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        message = f"SPENDGATE_DATA: cannot make the folder {folder}: {error.strerror}."
        raise ImproperlyConfigured(message) from None
    return folder.resolve()


def secret_key(folder: Path) -> str:
    if key := text("SPENDGATE_SECRET_KEY"):
        return key
    path = folder / SECRET_KEY_FILE
    with suppress(FileNotFoundError):
        return path.read_text()
    # Linked into place, so that processes that start together all read one whole key.
    with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
        draft.write(get_random_secret_key())
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
    return path.read_text()


def place_of_secret_key(folder: Path) -> str:
    name = "SPENDGATE_SECRET_KEY"
    return name if text(name) else str(folder / SECRET_KEY_FILE)


def sqlite_database(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(path),
        "CONN_MAX_AGE": None,
        "OPTIONS": {"timeout": 0, "transaction_mode": "IMMEDIATE"},
    }


def database(folder: Path) -> dict[str, Any]:
    address = text("DATABASE_URL")
    if not address:
        path = folder / SQLITE_FILE
        if not path.exists():
            if (folder / MOVED_FILE).exists():
                raise ImproperlyConfigured(
                    "The data has moved to PostgreSQL. Set DATABASE_URL. To go back to SQLite as "
                    f"it was at the move, rename {folder / MOVED_FILE} to {SQLITE_FILE}."
                )
            path.touch(mode=0o600)
        return sqlite_database(path)
    wrong = ImproperlyConfigured(
        "DATABASE_URL must be like postgres://user:password@host:5432/name. "
        "Leave it unset to use SQLite."
    )
    if not address.startswith(("postgres://", "postgresql://")):
        raise wrong
    try:
        config = dj_database_url.parse(address, conn_max_age=None, conn_health_checks=True)
    except ValueError:
        raise wrong from None
    given = config.get("OPTIONS", {})
    session = (
        f"{given.get('options', '')} -c synchronous_commit=on -c jit=off"
        f" -c lock_timeout={LOCK_SECONDS * 1000}"
        f" -c idle_in_transaction_session_timeout={FROZEN_MS} -c tcp_user_timeout={FROZEN_MS}"
    )
    timeouts = {"connect_timeout": 3, "tcp_user_timeout": 15_000, "keepalives_idle": 10}
    return {**config, "OPTIONS": {**timeouts, **given, "options": session}}
