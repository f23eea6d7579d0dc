"""Damages a copy of a recording, as a stepping clock or a cut file would."""

import json
import shutil


def step_clock(recording, copy, seconds, fraction, monotonic=False):
    """Moves every wall time after that part of the run. `monotonic` keeps a second clock."""
    shutil.copytree(recording, copy)
    files = {path: list(map(json.loads, whole_lines(path))) for path in copy.glob("*.jsonl")}
    times = [each["t"] for records in files.values() for each in records]
    first = min(times)
    moment = first + fraction * (max(times) - first)
    for path, records in files.items():
        for each in records:
            each.pop("mono", None)
            each.update({"mono": round(each["t"] - first, 3)} if monotonic else {})
        moved = ({**each, "t": each["t"] + seconds * (each["t"] > moment)} for each in records)
        path.write_text("".join(json.dumps(each) + "\n" for each in moved))
    return copy


def whole_lines(path):
    return path.read_text().split("\n")[:-1]


def cut(recording, copy, name, length):
    shutil.copytree(recording, copy)
    (copy / name).write_bytes((recording / name).read_bytes()[:length])
    return copy
