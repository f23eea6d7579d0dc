"""The parts of peers.py that run a job as users do: from its start, alone, and on both cores."""

import random
import statistics

import pairs

WORKLOADS = pairs.WORKLOAD.parent
RESAMPLES = 2000


def figure(tool, workload):
    with pairs.Copy(tool, pairs.CORES, (WORKLOADS / workload,)) as copy:
        return float(copy.read())


def show_median(name, ratios):
    """With a bootstrap interval, since one run in ten is slowed by the machine's other guests."""
    rng = random.Random(0)
    medians = sorted(
        statistics.median(rng.choices(ratios, k=len(ratios))) for _ in range(RESAMPLES)
    )
    low, high = medians[RESAMPLES // 40], medians[-RESAMPLES // 40]
    told = f"{statistics.median(ratios):.3f} ({low:.3f} to {high:.3f}, {len(ratios)} rounds)"
    print(f"{name}, times bare: {told}", flush=True)


def compare(name, workload, rounds):
    """Each round has a watched run and two bare ones, in a random order. One is the control."""
    watched, control = [], []
    for _ in range(rounds):
        order = random.sample(range(3), 3)
        found = {i: figure(("bare", "bare", "tensormedic")[i], workload) for i in order}
        watched.append(found[2] / found[0])
        control.append(found[1] / found[0])
    show_median(name, watched)
    show_median(f"{name}, bare again", control)


def flood(count):
    compare("a flood of stderr", "flood.py", 2 * count)


def young(count):
    compare("a young job on both cores", "young.py", 3 * count)


def holes(count):
    for tool in ("bare", "tensormedic"):
        pauses = [1000 * figure(tool, "holes.py") for _ in range(max(2, count // 2))]
        print(f"{tool}: longest pause beside a fragmented heap, ms:", *(f"{e:.0f}" for e in pauses))
