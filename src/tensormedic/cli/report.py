"""`tensormedic report`: diagnoses recordings again."""

import argparse
from collections.abc import Callable

from tensormedic.cli import output


def register(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "report",
        allow_abbrev=False,
        help="diagnose a recording: finished, killed or still running",
        description="Diagnoses what `run` recorded. Several folders are the workers of one job.",
    )
    parser.add_argument(
        "folders", metavar="DIR", nargs="+", help="a folder that `run` wrote, or a job's folder"
    )
    output.add_options(parser, "json", "markdown", "csv")
    parser.set_defaults(execute=_execute)


def _execute(options: argparse.Namespace) -> int:
    # Imported here so that `run` does not pay for them before it starts the program.
    from tensormedic.analysis.run.diagnose import diagnose
    from tensormedic.recording import folders
    from tensormedic.recording.reader import read

    recordings = list(map(read, folders.find(options.folders)))
    folders.refuse_successive_runs(recordings)
    return output.show(diagnose(recordings), options, recordings)
