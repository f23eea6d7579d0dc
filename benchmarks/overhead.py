"""What `tensormedic run` costs a healthy program, against the bare run. Linux only.

    .venv/bin/python benchmarks/overhead.py [--pairs N] [--bursts N] [--age SECONDS]

Whole runs differ by 10% on a shared machine. So a bare and a watched copy live side by side and
take turns at bursts of a tenth of a second, the idle one frozen with its supervisor. Drift then
hits both alike. Each pair of processes gives one ratio, and the interval is over those.

Timers run on while a copy is frozen, so a burst waits a moment for the work that fell due then,
which a real run would not have on top of its own. Sampling slows down over a job's first two
minutes, so the copies are left to reach that age.
"""

import argparse
import compileall
import contextlib
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tensormedic

WORKLOAD = Path(__file__).resolve().parent / "workloads" / "small_steps.py"
WARM_UP_BURSTS = 24
SETTLE_S = (0.01, 0.05)


@contextlib.contextmanager
def started(arguments, watched):
    with tempfile.TemporaryDirectory() as folder:
        prefix = [sys.executable, "-m", "tensormedic", "run", "--output", folder, "--"]
        with subprocess.Popen(
            [*prefix * watched, sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                os.killpg(process.pid, signal.SIGCONT)


def seconds_to_first_line(arguments, watched):
    began = time.perf_counter()
    with started(arguments, watched) as process:
        process.stdout.readline()
        return time.perf_counter() - began


def burst(process):
    """Seconds a step, and resident MiB."""
    os.killpg(process.pid, signal.SIGCONT)
    time.sleep(random.uniform(*SETTLE_S))
    print(file=process.stdin, flush=True)
    seconds, resident_kib = process.stdout.readline().split()
    os.killpg(process.pid, signal.SIGSTOP)
    return float(seconds), int(resident_kib) / 1024


def ready(stack, watched):
    """A warmed-up copy, frozen, and the seconds that it took to its first step."""
    began = time.perf_counter()
    process = stack.enter_context(started([WORKLOAD], watched))
    process.stdout.readline()
    seconds = time.perf_counter() - began
    for _ in range(WARM_UP_BURSTS):
        burst(process)
    return process, seconds


def one_pair(copies, bursts):
    results = {False: [], True: []}
    for turn in range(bursts):
        for watched in (turn % 2 == 0, turn % 2 == 1):
            results[watched].append(burst(copies[watched][0]))
    # The mean, since a median would hide the probe's occasional work.
    bare, watched = (statistics.mean(each[0] for each in results[key]) for key in (False, True))
    return {
        "bare step, ms": 1000 * bare,
        "steady-state time, times bare": watched / bare,
        "memory added, MiB": results[True][-1][1] - results[False][-1][1],
        "added before the first step, s": copies[True][1] - copies[False][1],
    }


def show(name, values):
    chance = random.Random(0)
    means = sorted(statistics.mean(chance.choices(values, k=len(values))) for _ in range(2000))
    interval = f"95% interval {means[50]:.3f} to {means[-50]:.3f}"
    print(f"{name}: {statistics.mean(values):.3f} ({interval}, {len(values)} pairs)", flush=True)


def main():
    compileall.compile_dir(Path(tensormedic.__file__).parent, quiet=1)  # as pip would have
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=8)
    parser.add_argument("--bursts", type=int, default=100)
    parser.add_argument("--age", type=float, default=120, help="seconds before measuring")
    options = parser.parse_args()
    hello = ["-c", "print(flush=True)"]
    delays = [
        seconds_to_first_line(hello, True) - seconds_to_first_line(hello, False) for _ in range(30)
    ]
    show("added before the first line, s", delays)
    with contextlib.ExitStack() as stack:
        began = time.monotonic()
        orders = [(index % 2 == 0, index % 2 == 1) for index in range(options.pairs)]
        copies = [{watched: ready(stack, watched) for watched in order} for order in orders]
        time.sleep(max(0.0, began + options.age - time.monotonic()))
        pairs = [one_pair(each, options.bursts) for each in copies]
    for name in pairs[0]:
        show(name, [pair[name] for pair in pairs])


if __name__ == "__main__":
    main()
