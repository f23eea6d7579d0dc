"""Prints the line of a script that holds the most, by memray or tracemalloc. For the peers' Python.

    top_line.py memray SCRIPT CAPTURE
    top_line.py tracemalloc SCRIPT

Each allocation goes to the script's innermost line, and imports are left out. That is kinder than
the tools' own views.
"""

import json
import linecache
import runpy
import sys
import threading
import tracemalloc
from collections import Counter

SNAPSHOT_AFTER_S = 12


def by_memray(capture):
    import memray

    records = memray.FileReader(capture).get_high_watermark_allocation_records()
    return [(each.size, [frame[1:] for frame in each.stack_trace()]) for each in records]


def by_tracemalloc(script):
    import keras  # noqa: F401 (traced, its import takes minutes)

    snapshots = []
    # While the script's functions still hold what they leak.
    timer = threading.Timer(SNAPSHOT_AFTER_S, lambda: snapshots.append(tracemalloc.take_snapshot()))
    tracemalloc.start(25)
    timer.start()
    sys.argv = [script]
    runpy.run_path(script, run_name="__main__")
    timer.join()
    tracemalloc.stop()
    return [
        (each.size, [(frame.filename, frame.lineno) for frame in reversed(each.traceback)])
        for each in snapshots[0].statistics("traceback")
    ]


def main(tool, script, capture=None):
    sizes = Counter()
    for size, stack in by_memray(capture) if tool == "memray" else by_tracemalloc(script):
        line = next((number for file, number in stack if file == script), None)
        if line and "import " not in linecache.getline(script, line):
            sizes[line] += size
    print(json.dumps(max(sizes, key=sizes.get, default=None)))


if __name__ == "__main__":
    main(*sys.argv[1:])
