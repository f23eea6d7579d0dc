"""How the commands that answer with a report print it."""

import argparse
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensormedic.analysis.finding import Report


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def show(report: "Report", options: argparse.Namespace) -> int:
    if options.json:
        from tensormedic.report import as_json

        print(as_json.dumps(report))
    else:
        from tensormedic.report import terminal

        terminal.show(report, sys.stdout)
    return 0
