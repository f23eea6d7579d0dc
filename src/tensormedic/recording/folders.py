"""Finds the recordings that the user means by some folders."""

import json
import os
import re
from itertools import pairwise
from pathlib import Path

from tensormedic._errors import UserError
from tensormedic.recording.model import Recording
from tensormedic.runtime.store import RUN_FILE


def find(folders: list[str]) -> list[str]:
    """Returns the recordings in these folders. A job's folder stands for its workers'."""
    try:
        found = [each for folder in folders for each in _within(folder)]
    except OSError as error:
        raise UserError(f"cannot read {error.filename}: {error.strerror}") from None
    return list({os.path.realpath(each): each for each in found}.values())


def refuse_successive_runs(recordings: list[Recording]) -> None:
    """Refuses runs made one after another, as `train-*` names those before and after a fix."""
    runs = sorted(recordings, key=lambda each: each.started)
    if len(runs) < 2 or any(each.worker or not each.started for each in runs):
        return
    if all(earlier.last_seen < later.started for earlier, later in pairwise(runs)):
        raise UserError(
            f"these {len(runs)} recordings were made one after another, so they are not the "
            f"workers of one job; name one, such as {runs[-1].folder}, or `compare` two"
        )


def _within(folder: str) -> list[str]:
    path = Path(folder)
    if not path.exists():
        raise UserError(f"{folder} does not exist")
    if not path.is_dir():
        raise UserError(f"{folder} is a file; name the folder that `tensormedic run` printed")
    if (path / RUN_FILE).exists():
        return [folder]
    inner = sorted((each for each in path.iterdir() if (each / RUN_FILE).exists()), key=_naturally)
    if not inner:
        raise UserError(f"{folder} is not a recording (it has no {RUN_FILE})")
    if len(inner) > 1 and not all(map(_may_be_worker, inner)):
        newest = max(inner, key=lambda each: (each / RUN_FILE).stat().st_mtime)
        raise UserError(
            f"{folder} holds {len(inner)} recordings; name one, such as {newest}, "
            "or all those that are the workers of one job"
        )
    return list(map(str, inner))


def _naturally(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), path.name)


def _may_be_worker(folder: Path) -> bool:
    with (folder / RUN_FILE).open("rb") as file:
        first = file.readline()
    try:
        return bool(json.loads(first).get("worker"))
    except (ValueError, AttributeError):  # it is only now starting, or was cut short
        return True
