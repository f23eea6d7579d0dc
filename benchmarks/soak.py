"""Long real runs side by side, one with a slow leak: is it found, and do we stay flat?

.venv/bin/python benchmarks/soak.py [--minutes N] [--rate MIB_AN_HOUR] [--keep DIR]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

WORKLOAD = Path(__file__).resolve().parent / "workloads" / "long_fit.py"
TENSORMEDIC = [sys.executable, "-m", "tensormedic"]
MIB = 2**20


def start(folder, minutes, rate):
    """With no folder, it runs bare."""
    prefix = [*TENSORMEDIC, "run", "--output", folder, "--"] if folder else []
    program = [sys.executable, WORKLOAD, str(minutes), str(rate)]
    return psutil.Popen([*prefix, *program], stderr=subprocess.DEVNULL)


def held_mib(process):
    memory = process.memory_info()
    return (memory.rss - memory.shared) / MIB


def reading(supervisor, folder):
    relay, training = sorted(supervisor.children(), key=held_mib)
    return {
        "supervisor, resident MiB": supervisor.memory_info().rss / MIB,
        "supervisor, CPU seconds": sum(supervisor.cpu_times()[:2]),
        "relay, resident MiB": relay.memory_info().rss / MIB,
        "training, MiB": held_mib(training),
        "recording, MB": sum(each.stat().st_size for each in folder.iterdir()) / 1e6,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=20)
    parser.add_argument("--keep", type=Path, help="a new folder for the recordings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        rates = {(options.keep or Path(temporary)) / str(each): each for each in (options.rate, 0)}
        runs = {folder: start(folder, options.minutes, rate) for folder, rate in rates.items()}
        bare = start(None, options.minutes, 0)
        readings, bare_readings = {folder: [] for folder in runs}, []
        for _ in range(6):
            time.sleep(9.9 * options.minutes)
            bare_readings.append(held_mib(bare))
            for folder, supervisor in runs.items():
                readings[folder].append(reading(supervisor, folder))
        for folder, supervisor in runs.items():
            supervisor.wait()
            report = json.loads(subprocess.check_output([*TENSORMEDIC, "report", folder, "--json"]))
            print(f"leaking {rates[folder]} MiB an hour: {report['verdict']}: {report['summary']}")
            for each in report["findings"]:
                source = (each["location"] or {}).get("source") or ""
                print(f"  {each['severity']} {each['id']} {each['holder']}: {source.strip()}")
            for name in readings[folder][0]:
                print(f"  {name}, at each sixth:", *(f"{e[name]:.2f}" for e in readings[folder]))
        bare.wait()
        print("bare and not leaking, MiB at each sixth:", *(f"{e:.2f}" for e in bare_readings))


if __name__ == "__main__":
    main()
