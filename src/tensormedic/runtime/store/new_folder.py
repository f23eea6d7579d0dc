"""Chooses the folder of a new recording. A disk that refuses it is no reason not to train."""

import os

from tensormedic._errors import UserError
from tensormedic.runtime.store import writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable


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
        writer.claim(output)
    except OSError as error:
        if not writer.is_disk_trouble(error):
            raise UserError(f"cannot record in {output}: {error.strerror}") from None
        say(f"cannot record in {output} ({error.strerror}); running the program unobserved")
        return None
    return output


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
