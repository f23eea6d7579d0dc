"""`tensormedic report`: diagnoses recordings again."""

import argparse

from tensormedic.cli import output

HELP = "diagnose a recording: finished, killed or still running"
DESCRIPTION = "Diagnoses what `run` recorded. Several folders are the workers of one job."


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", metavar="DIR", nargs="+", help="a folder that `run` wrote, or a job's folder"
    )
    output.add_options(parser, "json", "markdown", "csv", "peak")


def execute(options: argparse.Namespace) -> int:
    from tensormedic.analysis.run.diagnose import diagnose
    from tensormedic.recording import folders
    from tensormedic.recording.reader import read

    recordings = list(map(read, folders.find(options.folders)))
    folders.refuse_successive_runs(recordings)
    output.mention_later_runs(options.folders)
    return output.show(diagnose(recordings), options, recordings)
