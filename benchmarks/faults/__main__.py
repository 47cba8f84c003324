"""Breaks a running installation in each of several ways, and checks that its promises hold."""

import argparse
import sys
import traceback

from benchmarks.faults import trial
from benchmarks.faults.kinds import FAULTS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("faults", nargs="*", help=f"of {', '.join(FAULTS)}; default: all")
    names = parser.parse_args().faults or FAULTS
    if unknown := set(names) - set(FAULTS):
        parser.error(f"there is no fault {min(unknown)}")
    all_hold = True
    for name in names:
        try:
            print(f"{name:<22}held: {trial.play(FAULTS[name])}", flush=True)
        except AssertionError:
            print(f"{name:<22}BROKEN\n{traceback.format_exc()}", flush=True)
            all_hold = False
    return 0 if all_hold else 1


if __name__ == "__main__":
    sys.exit(main())
