"""`tensormedic compare`: says whether a fix worked."""

import argparse
import sys
from collections.abc import Callable

from tensormedic.cli import output


def register(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "compare",
        allow_abbrev=False,
        help="say whether a fix worked, from the recordings before and after it",
        description="Puts two runs side by side: fixed, better, the same or worse.",
    )
    parser.add_argument("before", metavar="BEFORE", help="a folder that `run` wrote")
    parser.add_argument("after", metavar="AFTER", help="another")
    output.add_options(parser, "json")
    parser.set_defaults(execute=_execute)


def _execute(options: argparse.Namespace) -> int:
    # Imported here so that `run` does not pay for them before it starts the program.
    from tensormedic.analysis.run.comparison import compare
    from tensormedic.analysis.run.diagnose import diagnose
    from tensormedic.recording import folders
    from tensormedic.recording.reader import read
    from tensormedic.report import as_json, side_by_side

    before, after = (list(map(read, folders.find([e]))) for e in (options.before, options.after))
    comparison = compare(diagnose(before), diagnose(after))
    if options.html is not None:
        from tensormedic.report import page

        output.save_page(page.of_comparison(comparison, before, after), options.html)
    if options.form == "json":
        print(as_json.dumps(comparison))
    else:
        side_by_side.show(comparison, sys.stdout)
    return 0
