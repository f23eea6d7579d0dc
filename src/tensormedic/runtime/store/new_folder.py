"""Chooses the folder of a new recording. A disk that refuses it is no reason not to train."""

import itertools
import os

from tensormedic._errors import UserError
from tensormedic.runtime.store import RUN_FILE, writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

_REPEAT = "again"


def claim(
    output: "str | None",
    name: str,
    worker: str,
    say: "Callable[[str], None]",
    parent: str = writer.DEFAULT_PARENT,
) -> "str | None":
    """Takes a folder, or returns None if the disk has no room. A bad name is the user's error."""
    if output is None:
        return _claim_default(f"{name}-{worker}" if worker else name, parent, say)
    try:
        if worker:
            return writer.claim_worker(output, worker)
        return _claim_named(output, say)
    except OSError as error:
        if not writer.is_disk_trouble(error):
            raise UserError(f"cannot record in {output}: {error.strerror}") from None
        say(f"cannot record in {output} ({error.strerror}); running the program unobserved")
        return None


def _claim_named(output: str, say: "Callable[[str], None]") -> str:
    """Takes `output`, or NAME-2 if it holds a recording, as it does when a job is requeued."""
    try:
        writer.claim(output)
    except UserError:
        if not _is_recording(output):
            raise
    else:
        return output
    folder = os.path.normpath(writer.claim_numbered(*_place_of_repeats(output)))
    say(f"{output} already holds a recording; recording in {folder}")
    return folder


def latest_repeat(output: str) -> "str | None":
    """Returns the newest recording that a later run made in place of the one in `output`."""
    stem = os.path.join(*_place_of_repeats(output))
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    series = [output, stem, *itertools.takewhile(os.path.isdir, numbered)]
    recorded = [os.path.normpath(each) for each in series if _is_recording(each)]
    return recorded[-1] if _is_recording(output) and recorded[-1] != recorded[0] else None


def _is_recording(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, RUN_FILE))


def _place_of_repeats(output: str) -> "tuple[str, str]":
    """Returns the parent and the name under which later runs with this `output` are numbered."""
    parent, name = os.path.split(output.rstrip("/" + os.sep))
    parent = parent or os.curdir
    # Beside a container's volume, a recording would be lost with the container.
    is_top = name in ("", os.curdir, os.pardir) or os.path.ismount(output)
    return (output, _REPEAT) if is_top or not os.access(parent, os.W_OK) else (parent, name)


def _claim_default(name: str, parent: str, say: "Callable[[str], None]") -> "str | None":
    try:
        return writer.claim_new(parent, name)
    except OSError:
        import tempfile

        try:
            folder = tempfile.mkdtemp(prefix=f"tensormedic-{name}-")
            writer.claim(folder)
        except OSError as error:
            say(f"cannot record anywhere ({error.strerror}); running the program unobserved")
            return None
        say(f"cannot write to {os.path.abspath(parent)}; recording in {folder}")
        return folder
