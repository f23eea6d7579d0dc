"""`tensormedic explain`: diagnoses a pasted log, or prints a finding's page."""

import argparse
import gc
import os
import sys

from tensormedic._errors import UserError
from tensormedic.cli import output

HELP = "diagnose a pasted log, or print the page of a finding"
DESCRIPTION = (
    "Says what a log means: an allocator dump, a traceback, a kill, or the output "
    "of top, ps, nvidia-smi or pip freeze. It needs no TensorFlow."
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "subject",
        metavar="FILE|-|ID",
        help="a log or a notebook, - for standard input, or a finding id such as retracing",
    )
    output.add_options(parser, "json", "markdown")


def execute(options: argparse.Namespace) -> int:
    gc.disable()  # it would run often during the imports, and nothing here makes cycles
    from tensormedic import logfile
    from tensormedic.analysis.logs.explain import explain, phrases

    subject = options.subject
    if os.path.isdir(subject):
        raise UserError(
            f"{subject} is a folder; for a recording, use: tensormedic report {subject}"
        )
    if subject != "-" and not os.path.exists(subject):
        return _print_page(subject, options)
    if subject == "-" and sys.stdin is not None and sys.stdin.isatty():
        keys = "Ctrl-Z and Enter" if os.name == "nt" else "Ctrl-D"
        print(f"Paste the log, then press {keys} on a line of its own.", file=sys.stderr)
    return output.show(explain(logfile.read(subject, phrases())), options)


def _print_page(name: str, options: argparse.Namespace) -> int:
    import difflib
    import json

    from tensormedic.analysis.rules import pages

    if name not in pages.ids():
        close = difflib.get_close_matches(name, pages.ids(), n=1, cutoff=0.7)
        hint = f"; did you mean the finding {close[0]}?" if close else ", and is no finding id"
        raise UserError(f"{name} does not exist{hint}")
    if options.html is not None:
        raise UserError(f"--html is for the report on a log, and {name} is a finding's page")
    page, as_json = pages.page(name), options.form == "json"
    print(json.dumps({"id": name, "page": page}, indent=2) if as_json else f"{name}\n\n{page}")
    return 0
