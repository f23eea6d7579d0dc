"""`tensormedic report`: diagnoses recordings again."""

import argparse
import sys
from collections.abc import Callable


def register(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "report",
        allow_abbrev=False,
        help="diagnose a recording: finished, killed or still running",
        description="Diagnoses what `run` recorded. Several folders are the workers of one job.",
    )
    parser.add_argument("folders", metavar="DIR", nargs="+", help="a folder that `run` wrote")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(execute=_execute)


def _execute(options: argparse.Namespace) -> int:
    # Imported here so that `run` does not pay for them before it starts the program.
    from tensormedic.analysis.diagnose import diagnose
    from tensormedic.recording.reader import read
    from tensormedic.report import as_json, terminal

    report = diagnose([read(folder) for folder in dict.fromkeys(options.folders)])
    if options.json:
        print(as_json.dumps(report))
    else:
        terminal.show(report, sys.stdout)
    return 0
