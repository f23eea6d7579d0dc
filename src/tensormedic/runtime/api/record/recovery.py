"""Finds the recording of a kernel that died, among those of every notebook in a folder."""

import glob
import os
import time

from tensormedic.runtime.shared.cadence import LONGEST_INTERVAL_S
from tensormedic.runtime.store import RUN_FILE

_END_BYTES = 16 * 1024
_NEWS_FOR_S = 86400


def _newest_first(parent: str) -> "list[str]":
    return sorted(glob.glob(os.path.join(glob.escape(parent), "notebook-*")), key=_age_s)


def _age_s(folder: str) -> float:
    try:
        return time.time() - os.path.getmtime(os.path.join(folder, RUN_FILE))
    except OSError:  # another user's
        return float("inf")


def _has_died(folder: str) -> bool:
    """Returns whether its process vanished, or it fell silent with no end recorded."""
    try:
        with open(os.path.join(folder, RUN_FILE), "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
            end = file.read()
    except OSError:
        return False
    if b'{"kind":"exit"' in end:
        return False
    return b'{"kind":"vanished"' in end or _age_s(folder) > 2 * LONGEST_INTERVAL_S


def latest_dead(parent: str) -> "str | None":
    recent = (each for each in _newest_first(parent) if _age_s(each) < _NEWS_FOR_S)
    return next(filter(_has_died, recent), None)


def to_show(folder: str, this_kernels: "str | None") -> "str | None":
    if os.path.exists(os.path.join(folder, RUN_FILE)):
        return folder
    return this_kernels or latest_dead(folder) or next(iter(_newest_first(folder)), None)
