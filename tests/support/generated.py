"""Recordings that would take too long, or too many machines, to make for real."""

import json
import shutil

from harness import TESTS

# Made by the release that introduced the format. Never edit it.
FORMAT_1 = TESTS / "recordings" / "format-1"


def copy_as_worker(folder, worker, change=lambda record: record):
    """The released fixture under another name. `change` gets each record, and may drop it."""
    shutil.copytree(FORMAT_1, folder)
    for path in folder.glob("*.jsonl"):
        records = map(json.loads, path.read_text().splitlines())
        named = ({**each, "worker": worker} if each["kind"] == "run" else each for each in records)
        path.write_text("".join(json.dumps(e) + "\n" for e in map(change, named) if e))
    return folder


def pileup(folder, starts, child_mib, teardown_s=0, seconds=20):
    """A parent of 50 MiB and its children, on a machine whose room stays level."""
    lives = [(100, 0, seconds, 50)]
    lives += [
        (101 + i, start, seconds - teardown_s, child_mib(i)) for i, start in enumerate(starts)
    ]
    head = json.loads((FORMAT_1 / "run.jsonl").read_text().splitlines()[0])
    records = [
        {**head, "t": 0, "pid": 100},
        {"kind": "limit", "t": 0, "bytes": 2**34, "source": "machine"},
        {"kind": "headroom", "t": 0, "bytes": 2**33},
    ]
    for pid, start, end, mib in lives:
        parent = 1 if pid == 100 else 100
        sizes = dict.fromkeys(["low", "high", "resident", "virtual"], mib * 2**20)
        ticks = range(round(start * 10), end * 10)
        records.append({"kind": "process", "t": start, "pid": pid, "name": "job", "parent": parent})
        records += [{"kind": "memory", "t": tick / 10, "pid": pid, **sizes} for tick in ticks]
        records.append({"kind": "gone", "t": end, "pid": pid})
    records.append({"kind": "exit", "t": seconds, "status": 0, "signal": None})
    folder.mkdir()
    lines = [json.dumps(each) + "\n" for each in sorted(records, key=lambda each: each["t"])]
    (folder / "run.jsonl").write_text("".join(lines))
    return folder
