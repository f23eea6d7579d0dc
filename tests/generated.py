"""Recordings that would take too long, or too many machines, to make for real."""

import json
import shutil
from pathlib import Path

# Made by the release that introduced the format. Never edit it.
FORMAT_1 = Path(__file__).parent / "recordings" / "format-1"


def copy_as_worker(folder, worker, change=lambda record: record):
    """The released fixture under another name. `change` gets each record, and may drop it."""
    shutil.copytree(FORMAT_1, folder)
    for path in folder.glob("*.jsonl"):
        records = map(json.loads, path.read_text().splitlines())
        named = ({**each, "worker": worker} if each["kind"] == "run" else each for each in records)
        path.write_text("".join(json.dumps(e) + "\n" for e in map(change, named) if e))
    return folder
