"""Checks the answers of `tensormedic batch` against whole runs, in RAM.

.venv/bin/python benchmarks/batch_sizes.py [--memory MIB] [ENV...]

An answer is right if twenty steps at that size stay within the budget, and those at a size a
quarter larger do not. It is then at least 80% of the true largest.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
from build_envs import build, interpreter

MODELS = Path(__file__).resolve().parent / "batches" / "models.py"
TENSORMEDIC = [sys.executable, "-m", "tensormedic"]
MIB = 2**20


def answer(*arguments):
    words = [*TENSORMEDIC, *map(str, arguments)]
    return json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL))


def peak_mib(program, size):
    with tempfile.TemporaryDirectory() as folder:
        run = [*TENSORMEDIC, "run", "--output", folder, "--", *program, str(size)]
        subprocess.run(run, capture_output=True, check=True)
        return answer("report", folder, "--json")["facts"]["peak_bytes"] // MIB


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("envs", nargs="*", default=["tf23", "tf215", "tf222"])
    parser.add_argument("--memory", type=int, default=1536)
    options = parser.parse_args()
    wrong = 0
    for env in options.envs:
        build(env)
        for kind in ("conv", "transformer", "lstm"):
            program = [interpreter(env), MODELS, kind]
            found = answer("batch", "--json", "--memory", f"{options.memory}MiB", "--", *program)
            size, larger = found["batch_size"], found["batch_size"] * 5 // 4 + 1
            at_size, at_larger = peak_mib(program, size), peak_mib(program, larger)
            is_right = at_size <= options.memory < at_larger and len(found["trials"]) <= 5
            wrong += not is_right
            tried = [(e["batch_size"], (e["peak_bytes"] or 0) // MIB) for e in found["trials"]]
            print(
                f"{'ok' if is_right else 'WRONG':5} {env} {kind}: {size} peaks at {at_size} MiB, "
                f"and {larger} at {at_larger}; trials {tried}",
                flush=True,
            )
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
