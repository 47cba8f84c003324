from argparse import ArgumentParser, Namespace

from budgets.maintenance import retention


def add_arguments(parser: ArgumentParser) -> None:
    days_help = "how many days to keep, this once; default: the retention period"
    parser.add_argument("--days", type=int, metavar="N", help=days_help)


def run(options: Namespace) -> None:
    for kind, count in retention.prune(options.days).items():
        print(f"Removed {kind}: {count:,}")
