"""The command's entry point. It parses on Python 3.6, so that an old Python gets advice."""

import sys

_TOO_OLD = """\
tensormedic: the command needs Python 3.10 or later, and this is {version}.
Install it beside this environment, from a clone:  uv tool install .   (or: pipx install .)
It then diagnoses this interpreter without being installed in it:
    tensormedic run -- {python} train.py
"""


def main() -> int:
    if sys.version_info < (3, 10):
        sys.stderr.write(_TOO_OLD.format(version=sys.version.split()[0], python=sys.executable))
        return 2
    from tensormedic.cli import dispatch

    return dispatch(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
