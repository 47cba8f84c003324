"""Runs `spendgate` with a clock that a test can move, by writing a time into a file."""

import os
import threading
import time
from datetime import datetime
from pathlib import Path

import time_machine

from spendgate.cli import main


def follow(path, traveller, shown):
    while True:
        if (wanted := path.read_text()) not in ("", shown):
            shown = wanted
            traveller.move_to(datetime.fromisoformat(wanted).timestamp())
        path.with_suffix(f".{os.getpid()}").write_text(shown)
        time.sleep(0.02)


if __name__ == "__main__":
    path = Path(os.environ["TEST_CLOCK"])
    start = path.read_text()
    traveller = time_machine.travel(datetime.fromisoformat(start).timestamp()).start()
    threading.Thread(target=follow, args=[path, traveller, start], daemon=True).start()
    main()
