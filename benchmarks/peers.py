"""tensormedic beside memray, Scalene and tracemalloc: what each costs, and what it answers.

    .venv/bin/python benchmarks/peers.py [--pairs N] [PART...]

It needs Linux, two idle cores, 12 GiB and an hour. pairs.py has the method. Each pair of
processes gives one figure, and the intervals are 95% t intervals over those.
"""

import argparse
import compileall
import contextlib
import json
import random
import signal
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pairs
import stress
import tools
from accuracy import CORPUS
from build_envs import build

import tensormedic

KINDS = ("keras", "eager", "data", "heap")
# Sampling slows down over a job's first two minutes.
STEADY_AGE_S = 120
ROUNDS = 4
LEAKING_STEPS = 12000
LEAKING_PROGRAMS = (
    "train_gan.py",
    "train_tiles.py",
    "fit_crops.py",
    "tensor_slices.py",
    "train_camera.py",
    "sweep_keeps_models.py",
)
T_975 = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36, 9: 2.31}


def show(name, values):
    mean, count = statistics.mean(values), len(values)
    reach = T_975.get(count, 2.26) * statistics.stdev(values) / count**0.5
    print(
        f"{name}: {mean:.3f} ({mean - reach:.3f} to {mean + reach:.3f}, {count} pairs)", flush=True
    )


def warm_up(copies, seconds):
    """Each kind's first steps gain memory, which draws close looks. Returns the MiB added."""
    for kind in KINDS:
        pairs.answers(copies, kind, 0.1)  # traces, or builds the heap
        bare, watched = pairs.answers(copies, kind, seconds)
        if kind == "data":
            added_mib = (watched[1] - bare[1]) / 1024
    pairs.answers(copies, "heap", 2 * seconds)
    return added_mib


def time_ratios(copies, seconds):
    """By kind, over short rounds in a random order."""
    paces = {kind: [0.0, 0.0] for kind in KINDS}
    for kind in random.sample(KINDS * ROUNDS, len(KINDS) * ROUNDS):
        for index, answer in enumerate(pairs.answers(copies, kind, seconds / ROUNDS)):
            paces[kind][index] += answer[0]
    ratios = {kind: bare / watched for kind, (bare, watched) in paces.items()}
    return {**ratios, "all four": statistics.geometric_mean(ratios.values())}


def measure_steady(tool, count, seconds, age_s):
    figures = defaultdict(list)
    with contextlib.ExitStack() as stack:
        started = []
        for _ in range(count):
            copies, (bare_s, watched_s) = pairs.start(stack, tool)
            figures["added before the first step, s"].append(watched_s - bare_s)
            figures["MiB added"].append(warm_up(copies, seconds / 4))
            started.append(copies)
            for copy in copies:
                copy.signal(signal.SIGSTOP)
        for copies in started:
            time.sleep(max(0.0, copies[0].began + age_s - time.perf_counter()))
            for copy in copies:
                copy.signal(signal.SIGCONT)
            pairs.answers(copies, "heap", seconds / 4)
            before_s = copies[1].own_cpu_seconds() if tool == "tensormedic" else None
            for kind, ratio in time_ratios(copies, seconds).items():
                figures[f"{kind}, times bare"].append(ratio)
            if before_s is not None:
                share = (copies[1].own_cpu_seconds() - before_s) / (seconds * len(KINDS))
                figures["own CPU, % of a core"].append(100 * share)
            for copy in copies:
                copy.signal(signal.SIGKILL)
    for name, values in figures.items():
        show(f"{tool}: {name}", values)


def steady(count):
    measure_steady("tensormedic", count, 8, STEADY_AGE_S)


def control(count):
    """Bare beside bare, which shows what the method can resolve."""
    measure_steady("bare", max(2, count // 2), 8, 0)


def steady_peers(count):
    for tool in tools.PEERS:
        measure_steady(tool, min(3, count), 2, 0)


def start_up(count):
    def seconds(tool):
        with pairs.Copy(tool, pairs.CORES, ("-c", "print(flush=True)")) as copy:
            copy.read()
            return time.perf_counter() - copy.began

    added = [seconds("tensormedic") - seconds("bare") for _ in range(4 * count)]
    show("added before the first line, s", added)


def leaking(count):
    """From the start to the end of the report."""
    whole, added, ratios = [], [], []
    for _ in range(max(2, count // 2)):
        with contextlib.ExitStack() as stack:
            copies, _ = pairs.start(stack, "tensormedic")
            # In two legs, so that the copy that is ahead does not end unseen.
            for copy in copies:
                copy.ask("leak", LEAKING_STEPS)
            trained = pairs.next_lines(copies)
            asked = time.perf_counter()
            for copy in copies:
                copy.ask("end", 0)
            legs = zip(copies, trained, pairs.next_lines(copies), strict=True)
            bare, watched = (at - c.began + end - asked for c, (_, at), (_, end) in legs)
        whole.append(bare)
        added.append(watched - bare)
        ratios.append(watched / bare)
    show("a leaking run, bare, s", whole)
    show("a leaking run, added, s", added)
    show("a leaking run, times bare", ratios)


def pause(count):
    """One at a time and on both cores, since a shared core has pauses of its own."""
    longest = {"bare": [], "tensormedic": []}
    for _ in range(max(2, count // 2)):
        for tool in random.sample(list(longest), 2):
            with pairs.Copy(tool, pairs.CORES) as copy:
                copy.read()
                copy.ask("pause", 15)
                longest[tool].append(1000 * float(copy.read().split()[0]))
    for tool, values in longest.items():
        print(f"{tool}: longest pause of each run, ms:", *(f"{each:.0f}" for each in values))


def culprits(_):
    cases = {each["file"]: each for each in json.loads((CORPUS / "cases.json").read_text())}

    def mark(tool, name):
        with tempfile.TemporaryDirectory() as folder:
            line = tools.first_line(tool, folder, CORPUS / name)
        return line, any(line in each["lines"] for each in cases[name]["findings"])

    for tool in ("tensormedic", *tools.PEERS):
        with ThreadPoolExecutor(2) as pool:
            marks = list(pool.map(mark, [tool] * len(LEAKING_PROGRAMS), LEAKING_PROGRAMS))
        told = ", ".join(
            f"{n}:{line} {'yes' if right else 'no'}"
            for n, (line, right) in zip(LEAKING_PROGRAMS, marks, strict=True)
        )
        print(
            f"{tool}: the culprit first in {sum(r for _, r in marks)} of {len(marks)} ({told})",
            flush=True,
        )


PARTS = {
    each.__name__: each
    for each in (
        *(start_up, control, steady, leaking, pause),
        *(stress.flood, stress.holes, stress.young),
        *(steady_peers, culprits),
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--pairs", type=int, default=8)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {min(unknown)}")
    build("peers")
    compileall.compile_dir(Path(tensormedic.__file__).parent, quiet=1)  # as pip would have
    for name in options.parts or PARTS:
        PARTS[name](options.pairs)


if __name__ == "__main__":
    main()
