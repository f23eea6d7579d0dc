"""`tensormedic demo`: diagnoses a bundled script that leaks."""

import argparse
import os
import subprocess
import sys

from tensormedic._errors import UserError
from tensormedic.cli import run, target
from tensormedic.cli.limit_flags import Policy
from tensormedic.supervisor.launch import Settings

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "_demos")
_DEMOS = {
    "detector": "a tf.function that retraces on a varying number of boxes",
    "pipeline": "a generator pipeline whose shuffle stage keeps every batch",
}
_HAS_TENSORFLOW = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('tensorflow'))"
HELP = "diagnose a bundled leaking script, and prove its patch"
DESCRIPTION = (
    "Trains for a few seconds on real TensorFlow, with a leak, and diagnoses it. It then trains "
    "again with the patch."
)


def add_options(parser: argparse.ArgumentParser) -> None:
    choices = "; ".join(f"{name}: {about}" for name, about in _DEMOS.items())
    parser.add_argument("name", nargs="?", choices=list(_DEMOS), default="detector", help=choices)
    run.add_output_option(parser)


def execute(options: argparse.Namespace) -> int:
    python = _python_with_tensorflow()
    script = os.path.join(_FOLDER, f"{options.name}.py")
    print(f"tensormedic: running {script}\n  ({_DEMOS[options.name]})", file=sys.stderr)
    return run.supervise([python, script], options.output, Settings(), Policy(), _prove)


def _prove(folder: str) -> None:
    from tensormedic.cli import fixing

    print(f"\n$ tensormedic fix {folder} --prove", file=sys.stderr)
    fixing.answer(folder, fixing.Wish(prove=True))


def _python_with_tensorflow() -> str:
    try:
        candidates = [sys.executable, target.active_python()]
    except UserError:
        candidates = [sys.executable]
    for python in candidates:
        asked = subprocess.run([python, "-c", _HAS_TENSORFLOW], capture_output=True, check=False)
        if asked.returncode == 0:
            return python
    raise UserError(
        "the demo needs TensorFlow; activate an environment that has it, "
        'or install it from a clone: pip install ".[tensorflow]"'
    )
