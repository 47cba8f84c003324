import gc
import logging
import socket
from argparse import ArgumentParser, Namespace

import uvicorn
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from budgets.turns.waiting import watch
from hitl.accounts import invites, people
from hitl.models import Invite
from spendgate.http.timeouts import TimedProtocol
from spendgate.runtime import open_files

DRAIN_SECONDS = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
    parser.add_argument("--port", default=8000, type=int, help="default: 8000")


def run(options: Namespace) -> None:
    listener = listen(options.host, options.port)
    if not people.has_owner():
        link = f"{settings.SPENDGATE_URL}/setup/{invites.issue(Invite.Purpose.SETUP)}"
        print(f"Create the owner at {link}")
    serve(listener)


def listen(host: str, port: int) -> socket.socket:
    """Take the port. With no public address set, links lead to it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, OverflowError) as error:
        message = f"cannot listen on {host}:{port}: {error}. Choose another --host or --port."
        raise ImproperlyConfigured(message) from None
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    settings.ALLOWED_HOSTS.append(name)
    address = f"http://{name}:{listener.getsockname()[1]}"
    settings.SPENDGATE_URL = settings.SPENDGATE_URL or address
    print(f"Listening on {address}")
    return listener


def serve(listener: socket.socket) -> None:
    open_files.raise_limit()
    logging.getLogger("uvicorn.error").addFilter(_is_not_about_websockets)
    config = uvicorn.Config(
        "spendgate.asgi:application",
        lifespan="on",
        http=TimedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=4096,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    config.load()
    # What is loaded by now stays for good, so the collector need not walk it again and again.
    gc.freeze()
    _Server(config).run([listener])


def _is_not_about_websockets(record: logging.LogRecord) -> bool:
    """Codex tries a WebSocket first. The gateway declines it on purpose, so nothing is amiss."""
    return not record.getMessage().startswith(("Unsupported upgrade", "No supported WebSocket"))


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        watch.close()
        await super().shutdown(sockets)
