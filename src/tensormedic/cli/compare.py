"""`tensormedic compare`: says whether a fix worked."""

import argparse
import sys

from tensormedic.cli import output

HELP = "say whether a fix worked, from the recordings before and after it"
DESCRIPTION = "Puts two runs side by side: fixed, better, the same or worse."


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="a folder that `run` wrote")
    parser.add_argument("after", metavar="AFTER", help="another")
    output.add_options(parser, "json")


def execute(options: argparse.Namespace) -> int:
    from tensormedic.analysis.run.comparison import compare
    from tensormedic.analysis.run.diagnose import diagnose
    from tensormedic.recording import folders
    from tensormedic.recording.reader import read
    from tensormedic.report import as_json, side_by_side

    before, after = (list(map(read, folders.find([e]))) for e in (options.before, options.after))
    output.mention_later_runs([options.before, options.after])
    comparison = compare(diagnose(before), diagnose(after))
    if options.html is not None:
        from tensormedic.report import page

        output.save_page(page.of_comparison(comparison, before, after), options.html)
    if options.form == "json":
        print(as_json.dumps(comparison))
    else:
        side_by_side.show(comparison, sys.stdout)
    return 0
