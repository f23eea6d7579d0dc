"""The flags of `run` that cap RAM, restart the job, and fail a build."""

import argparse
import math
import os
from typing import NamedTuple

from tensormedic._errors import UserError

_GRACE_S = 30.0
_SMALLEST_CAP_BYTES = 16 * 1024 * 1024


class Policy(NamedTuple):
    cap_bytes: int | None = None
    grace_s: float = _GRACE_S
    restarts: int = 0
    fail_on_leak: bool = False


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits")
    group.add_argument(
        "--max-ram",
        metavar="SIZE",
        help="stop the job when its processes use this much, such as 12GiB or 80%% of the limit",
    )
    group.add_argument(
        "--grace",
        metavar="SECONDS",
        type=float,
        help=f"how long it may take to stop before it is killed (default: {_GRACE_S:g})",
    )
    group.add_argument(
        "--restart", metavar="N", type=int, help="start it again after such a stop, up to N times"
    )
    group.add_argument(
        "--fail-on",
        choices=["leak"],
        help="exit with 1 if the program succeeds but leaks, or could not be judged",
    )


def policy(options: argparse.Namespace) -> Policy:
    fail_on_leak = options.fail_on is not None
    if options.max_ram is None:
        if options.restart is not None or options.grace is not None:
            raise UserError("--restart and --grace need --max-ram, whose stop they follow")
        return Policy(fail_on_leak=fail_on_leak)
    grace_s = _GRACE_S if options.grace is None else options.grace
    if not 0 <= grace_s < math.inf or (options.restart or 0) < 0:
        raise UserError("--restart and --grace must be numbers from 0 up")
    return Policy(_cap_bytes(options.max_ram), grace_s, options.restart or 0, fail_on_leak)


def _cap_bytes(typed: str) -> int:
    from tensormedic.analysis import words
    from tensormedic.host.limits import Limits
    from tensormedic.runtime.shared.quantity import Quantity

    real = Limits(os.getpid()).smallest_bytes()
    try:
        cap = Quantity(typed).bytes_of(real)
    except ValueError as error:
        raise UserError(f"--max-ram: {error}") from None
    if cap > real:
        raise UserError(
            f"--max-ram: {typed} is above the {words.size(real)} that this job can have; try 90%"
        )
    if cap < _SMALLEST_CAP_BYTES:
        raise UserError(f"--max-ram: {typed} is less than Python needs to start; check its unit")
    return cap
