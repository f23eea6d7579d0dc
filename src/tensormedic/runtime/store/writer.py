"""The supervisor's side of a recording."""

import contextlib
import errno
import json
import os
import sys
import time

from tensormedic import __version__
from tensormedic._errors import UserError
from tensormedic.runtime.shared.wire import FORMAT, AppendOnlyFile, stamped
from tensormedic.runtime.store import RUN_FILE

DEFAULT_PARENT = "tensormedic-runs"


class RunWriter:
    """Appends to run.jsonl. A failed write is remembered, never raised."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.lost_records = False
        self._file = AppendOnlyFile(os.path.join(folder, RUN_FILE))
        self._shift_s = _shift_to_first_writer(os.path.join(folder, RUN_FILE))

    def add(self, kind: str, **fields: object) -> None:
        record = {**stamped(kind, self._shift_s), **fields}
        line = json.dumps(record, separators=(",", ":")) + "\n"
        self.lost_records |= not self._file.append(line.encode("ascii"))

    def begin(self, **fields: object) -> None:
        self.add("run", format=FORMAT, platform=sys.platform, version=__version__, **fields)


def _shift_to_first_writer(path: str) -> float:
    """Returns what to add to our monotonic clock to get that of whoever began the file.

    Under `record` two Pythons write to it, and only on Linux are they sure to share that clock.
    """
    if sys.platform != "linux":
        with contextlib.suppress(OSError, ValueError, KeyError), open(path, "rb") as file:
            first = json.loads(file.readline().decode())
            return float(first["mono"] - first["t"] + time.time() - time.monotonic())
    return 0.0


def _refuse_file(folder: str) -> None:
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise UserError(f"{folder} is a file; name a folder for the recording")


def claim(folder: str) -> None:
    """Takes a folder that the user named. Raises OSError if the disk refuses."""
    _refuse_file(folder)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    try:
        os.close(os.open(os.path.join(folder, RUN_FILE), os.O_CREAT | os.O_EXCL, 0o600))
    except FileExistsError:
        raise UserError(
            f"{folder} already holds a recording; choose another folder, "
            f"or read this one with: tensormedic report {folder}"
        ) from None


def claim_worker(job_folder: str, name: str) -> str:
    """Takes a folder within the job's. A worker that is restarted gets a numbered one."""
    _refuse_file(job_folder)
    return claim_numbered(job_folder, name)


def claim_new(parent: str, name: str) -> str:
    """Takes a folder that no other run has, even one started in the same second."""
    return claim_numbered(parent, f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")


def claim_numbered(parent: str, name: str) -> str:
    """Takes `name`, or if that is taken, `name-2` and so on."""
    os.makedirs(parent, exist_ok=True)
    stem = os.path.join(parent, name)
    folder, attempt = stem, 1
    while True:
        try:
            os.mkdir(folder, mode=0o700)
        except FileExistsError:
            attempt += 1
            folder = f"{stem}-{attempt}"
        else:
            claim(folder)
            return folder


def is_disk_trouble(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


def discard_unused(folder: str) -> None:
    """Undoes a claim when the program could not be started, so that the call can be retried."""
    try:
        os.remove(os.path.join(folder, RUN_FILE))
        os.rmdir(folder)
        if os.path.dirname(folder) == DEFAULT_PARENT:
            os.rmdir(DEFAULT_PARENT)
    except OSError:  # the folder holds other files
        return
