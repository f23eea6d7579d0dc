"""`tensormedic doctor`: checks an environment."""

import argparse
import math
import os
import shutil
import sys
from collections.abc import Callable

from tensormedic._errors import UserError
from tensormedic.cli import output, target


def register(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add_parser(
        "doctor",
        allow_abbrev=False,
        help="check an environment: versions, GPUs, limits and known leaks",
        description="Checks a Python environment from a subprocess. It takes no GPU memory.",
    )
    parser.add_argument(
        "--python",
        metavar="PATH",
        help="an interpreter, or the folder of an environment (default: the `python` on your PATH)",
    )
    parser.add_argument(
        "--leaks",
        action="store_true",
        help="also measure which common calls leak in a loop here; takes a minute or two",
    )
    parser.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=float,
        default=180,
        help="how long to wait for each subprocess (default: %(default)s)",
    )
    output.add_options(parser, "json", "markdown")
    parser.set_defaults(execute=_execute)


def _execute(options: argparse.Namespace) -> int:
    # Imported here so that `run` does not pay for them before it starts the program.
    from tensormedic.analysis.doctor.checkup import check
    from tensormedic.supervisor import examine

    if not 0 < options.timeout < math.inf:
        raise UserError("--timeout must be a number of seconds above 0")
    python = target.active_python() if options.python is None else _interpreter(options.python)
    found = examine.examine(python, options.timeout)
    for name in examine.TRIALS if options.leaks and found.tensorflow else ():
        print(f"tensormedic: trying {name} in a loop", file=sys.stderr, flush=True)
        found.trials.append(examine.trial(python, name, options.timeout))
    report = check(found)
    if options.leaks and not found.tensorflow:
        report.not_measured.append("the trials for leaks (TensorFlow does not import)")
    return output.show(report, options)


def _interpreter(given: str) -> str:
    inside = [
        os.path.join(given, *parts)
        for parts in (["bin", "python"], ["Scripts", "python.exe"], ["python.exe"])
    ]
    found = next(filter(None, map(shutil.which, inside if os.path.isdir(given) else [given])), None)
    if found is None:
        raise UserError(f"--python {given} is neither an interpreter nor an environment's folder")
    return found
