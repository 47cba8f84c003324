"""Runs a command as if it had been run directly, while reading its standard output."""

import os
import select
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

FORWARDED_SIGNALS = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
)
STDOUT = 1
# A process that the command leaves behind may keep its output open for ever.
QUIET_SECONDS = 0.3


def run(command: Sequence[str], env: Mapping[str, str], read: Callable[[bytes], None]) -> int:
    """Returns the exit code as a shell would give it.

    Signals go on to the command, and do not end this process, which still has a turn to settle.
    """
    early_signals: list[int] = []
    child = None

    def forward(number: int, _: object) -> None:
        if child is None:
            early_signals.append(number)
        elif not (number in (signal.SIGINT, signal.SIGQUIT) and _has_terminal()):
            child.send_signal(number)

    for number in FORWARDED_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, forward)
    child = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, bufsize=0, close_fds=False)
    with child:
        for early_signal in early_signals:
            child.send_signal(early_signal)
        # If our own output is closed, so is the command's, as it would have been without us.
        with suppress(OSError):
            _copy_output(child, read)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _copy_output(child: subprocess.Popen[bytes], read: Callable[[bytes], None]) -> None:
    assert child.stdout
    while True:
        has_ended = child.poll() is not None
        if select.select([child.stdout], [], [], QUIET_SECONDS)[0]:
            if not (chunk := child.stdout.read(65536)):
                return
            read(chunk)
            while chunk:
                select.select([], [STDOUT], [])
                chunk = chunk[os.write(STDOUT, chunk) :]
        elif has_ended:
            return


def _has_terminal() -> bool:
    """A terminal sends Ctrl-C to the command itself, which may take a second one as "quit"."""
    for stream in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False
