"""Two long real runs side by side, one with a slow leak: is it found, and do we stay flat?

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
    program = [sys.executable, WORKLOAD, str(minutes), str(rate)]
    return psutil.Popen(
        [*TENSORMEDIC, "run", "--output", folder, "--", *program], stderr=subprocess.DEVNULL
    )


def reading(supervisor, folder):
    """MiB of the supervisor, the relay and the training process, and MB of the recording."""
    sizes = [each.memory_info().rss / MIB for each in [supervisor, *supervisor.children()]]
    recorded = sum(each.stat().st_size for each in folder.iterdir()) / 1e6
    return [sizes[0], min(sizes[1:]), max(sizes[1:]), recorded]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=20)
    parser.add_argument("--keep", type=Path, help="a new folder for the recordings")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        rates = {(options.keep or Path(temporary)) / str(each): each for each in (options.rate, 0)}
        runs = {folder: start(folder, options.minutes, rate) for folder, rate in rates.items()}
        readings = {folder: [] for folder in runs}
        for _ in range(6):
            time.sleep(10 * options.minutes)
            for folder, supervisor in runs.items():
                readings[folder].append(reading(supervisor, folder))
        for folder, supervisor in runs.items():
            supervisor.wait()
            report = json.loads(subprocess.check_output([*TENSORMEDIC, "report", folder, "--json"]))
            print(f"leaking {rates[folder]} MiB an hour: {report['verdict']}: {report['summary']}")
            for each in report["findings"]:
                source = (each["location"] or {}).get("source") or ""
                print(f"  {each['severity']} {each['id']} {each['holder']}: {source.strip()}")
            names = ("supervisor MiB", "relay MiB", "training MiB", "recording MB")
            for name, values in zip(names, zip(*readings[folder], strict=True), strict=True):
                print(f"  {name}, at each sixth:", *(f"{value:.2f}" for value in values))


if __name__ == "__main__":
    main()
