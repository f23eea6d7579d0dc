"""`tensormedic fix`: prints a recording's patch, proves it, and applies it."""

import argparse

HELP = "write the patch for a recording, and prove it"
DESCRIPTION = (
    "Prints a unified diff that cures what a recording shows. Your files change only with --apply."
)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a folder that `run` wrote")
    flags = {
        "--prove": "run the job again with the patch, and compare; if it fails, try the next",
        "--apply": "write the patch to your files; with --prove, only a proven one",
        "--unsafe": "also offer a patch that can change the program's results",
        "--json": "print the answer as JSON",
    }
    for flag, told in flags.items():
        parser.add_argument(flag, action="store_true", help=told)


def execute(options: argparse.Namespace) -> int:
    from tensormedic.cli import fixing, output

    output.mention_later_runs([options.folder])
    wish = fixing.Wish(options.prove, options.apply, options.unsafe, options.json)
    return fixing.answer(options.folder, wish)
