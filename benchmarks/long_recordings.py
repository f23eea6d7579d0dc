"""The size of long recordings, and the time and memory that `report` takes for them.

.venv/bin/python benchmarks/long_recordings.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timelines import DAY, Job

TENSORMEDIC = [sys.executable, "-m", "tensormedic"]
# Follows a recording as the supervisor does, with all that it imports, a day at a time.
FOLLOW = """
import sys, tempfile, psutil
from pathlib import Path
import tensormedic.cli, tensormedic.report.terminal, tensormedic.supervisor.job
from tensormedic.analysis.early_warning import EarlyWarning
from tensormedic.recording.reader import Reader
with tempfile.TemporaryDirectory() as folder:
    reader, files = Reader(folder, lean=True), [p.open("rb") for p in Path(sys.argv[1]).iterdir()]
    for hour in range(1, 7 * 24 + 1):
        for file in files:
            with Path(folder, Path(file.name).name).open("ab") as copy:
                copy.write(file.read(Path(file.name).stat().st_size // (7 * 24)))
        EarlyWarning().review(reader.refresh())
        if hour % 24 == 0:
            print(round(psutil.Process().memory_info().rss / 2**20, 1), end=" ")
"""


def write(folder, seed, rate, days, worker=""):
    Job(seed, rate, days * DAY).write(folder, worker)


def report(name, *arguments):
    runs = []
    for _ in range(3):
        began = time.perf_counter()
        process = subprocess.Popen([*TENSORMEDIC, "report", *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0
        runs.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    seconds, mib = map(statistics.median, zip(*runs, strict=True))
    print(f"{name}: {seconds:.2f} s, {mib:.0f} MiB (medians of 3)", flush=True)


def main():
    with tempfile.TemporaryDirectory() as temporary:
        week, job, page = (Path(temporary, name) for name in ("week", "job", "page.html"))
        with ProcessPoolExecutor() as pool:
            writing = [pool.submit(write, week, 0, 30, 7)]
            for index in range(64):
                name = f"worker-{index}"
                writing.append(pool.submit(write, job / name, index, 100 * (index == 17), 1, name))
            for each in writing:
                each.result()
        print(f"a week: {sum(each.stat().st_size for each in week.iterdir()) / 7e6:.1f} MB a day")
        for name, folder in (("a week", week), ("64 workers for a day", job)):
            report(name, folder)
            report(f"{name}, with --html", folder, "--html", page)
            print(f"  the page: {page.stat().st_size / 1000:.0f} kB")
        followed = subprocess.check_output([sys.executable, "-c", FOLLOW, week], text=True)
        print("following the week, MiB at the end of each day:", followed)


if __name__ == "__main__":
    main()
