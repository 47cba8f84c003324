"""Runs a command as if it had been run directly, while reading its standard output."""

import os
import select
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

PASSED_ON = (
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
    """The exit code, as a shell gives it. From here on, no signal that is passed on ends this
    process, so that it can still settle."""
    held: list[int] = []
    child = None

    def pass_on(number: int, _: object) -> None:
        if child is None:
            held.append(number)
        elif not (number in (signal.SIGINT, signal.SIGQUIT) and _has_terminal()):
            child.send_signal(number)

    for number in PASSED_ON:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_on)
    child = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, bufsize=0, close_fds=False)
    with child:
        for waiting in held:
            child.send_signal(waiting)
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
    """A terminal sends Ctrl-C to the command too, and a second one may mean "quit at once"."""
    for stream in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(stream) == os.getpgrp()
    return False
