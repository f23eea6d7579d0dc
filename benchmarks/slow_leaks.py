"""How well slow leaks are measured, on generated day-long timelines with no Python holder.

    .venv/bin/python benchmarks/slow_leaks.py [--count N] [--first-seed N]

A leak's rate is drawn from 20 to 500 MiB an hour, evenly in its logarithm. It counts as measured
if the report's rate is within a quarter of it. A false alarm is any finding that is not `normal`.
"""

import argparse
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from timelines import HOUR, Job

from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.reader import read


def report_on(job):
    with tempfile.TemporaryDirectory() as folder:
        job.write(folder)
        return diagnose([read(folder)])


def marks(seed):
    healthy = report_on(Job(2 * seed, 0))
    rate = 20 * 25 ** random.Random(seed).random()
    job = Job(2 * seed + 1, rate)
    facts = report_on(job).facts
    measured = facts.get("growth_bytes_per_minute", 0) / 60
    soonest, latest = facts.get("seconds_left") or (0, 0)
    found = {
        "healthy runs with a false alarm": any(e.severity != "normal" for e in healthy.findings),
        "leaks measured": abs(measured - job.rate) <= job.rate / 4,
        "time-left ranges that hold the truth": soonest <= job.seconds_left() <= latest,
    }
    if job.rate * HOUR < 40 * 2**20:
        found["leaks under 40 MiB an hour measured"] = found["leaks measured"]
    return found, latest / soonest if soonest else None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=500, help="of healthy runs, and of leaks")
    parser.add_argument("--first-seed", type=int, default=10000)
    options = parser.parse_args()
    asked, true, widths = Counter(), Counter(), []
    with ProcessPoolExecutor() as pool:
        for found, width in pool.map(marks, range(options.first_seed, 10**9)[: options.count]):
            asked.update(found.keys())
            true.update(name for name in found if found[name])
            widths += [width] if width else []
    for name, count in asked.items():
        print(f"{name}: {true[name]} of {count} ({true[name] / count:.1%})")
    print(f"median of the latest over the soonest: {sorted(widths)[len(widths) // 2]:.2f}")


if __name__ == "__main__":
    main()
