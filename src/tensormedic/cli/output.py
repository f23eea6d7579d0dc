"""How the commands that answer with a report print it."""

import argparse
import io
import os
import sys

from tensormedic._errors import UserError
from tensormedic.runtime.store import new_folder

TYPE_CHECKING = False  # importing `typing` would delay the start of `run`
if TYPE_CHECKING:
    from tensormedic.analysis.finding import Report
    from tensormedic.recording.model import Recording

_FORMS = {
    "json": "print the report as JSON",
    "markdown": "print it for a bug tracker",
    "csv": "print the timeline as CSV",
    "peak": "print only the peak, with the table of its parts",
}


def add_options(parser: argparse.ArgumentParser, *forms: str) -> None:
    group = parser.add_mutually_exclusive_group()
    for form in forms:
        group.add_argument(
            f"--{form}", dest="form", action="store_const", const=form, help=_FORMS[form]
        )
    parser.add_argument("--html", metavar="FILE", help="also write it as one offline page")


def show(
    report: "Report", options: argparse.Namespace, recordings: "list[Recording] | None" = None
) -> int:
    if options.html is not None:
        from tensormedic.report import page

        save_page(page.of_report(report, recordings or []), options.html)
    if options.form not in (None, "peak") and isinstance(sys.stdout, io.TextIOWrapper):
        # These are for files, which are UTF-8 whatever the console is.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    if options.form == "json":
        from tensormedic.report import as_json

        print(as_json.dumps(report))
    elif options.form == "markdown":
        from tensormedic.report import markdown

        print(markdown.dumps(report, recordings or []))
    elif options.form == "csv":
        from tensormedic.report import as_csv

        as_csv.write(recordings or [], sys.stdout)
    else:
        from tensormedic.report import terminal

        (terminal.show_peaks if options.form == "peak" else terminal.show)(report, sys.stdout)
    return 0


def save_page(html: str, path: str) -> None:
    from tensormedic.report import page

    # A forgotten FILE would otherwise make the next argument, such as the log, the one replaced.
    is_page = path.lower().endswith((".html", ".htm"))
    if os.path.isfile(path) and os.path.getsize(path) and not is_page:
        raise UserError(f"{path} exists and is no .html file; name another for --html")
    page.save(html, path)


def mention_later_runs(folders: list[str]) -> None:
    """Warns of a stale report: a run that is given a used folder records beside it."""
    named = set(map(os.path.normpath, folders))
    for folder in folders:
        later = new_folder.latest_repeat(folder)
        if later is not None and later not in named:
            print(f"tensormedic: reading {folder}; there is also {later}", file=sys.stderr)
