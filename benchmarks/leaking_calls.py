"""Measures each call in the table of known leaks, and its cure, and writes the table.

.venv/bin/python benchmarks/leaking_calls.py [--env NAME]... [CALL...]
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
from build_envs import ENVIRONMENTS, build, interpreter

from tensormedic.analysis.known_leaks import TABLE, parse_version

WORKLOAD = Path(__file__).resolve().parent / "workloads" / "calls.py"
RELEASES = ["tf13", "tf115", "tf20", "tf23", "tf210", "tf215", "tf217", "tf222"]
# A call that keeps less than this, or than twice what its cure does, counts as level.
NOISE_BYTES = 200


def enter(row, env, leaking, cured):
    version = re.search(r"==(\d+\.\d+)", ENVIRONMENTS[env][1])[1]
    leaks = leaking >= max(NOISE_BYTES, 2 * (cured or 0))
    figures = {"bytes_per_call": int(float(f"{leaking:.2g}")) if leaks else 0}
    figures["cured_bytes_per_call"] = cured
    for name, figure in figures.items():
        entries = {
            k: v for k, v in (row.get(name, {}) | {version: figure}).items() if v is not None
        }
        row[name] = dict(sorted(entries.items(), key=lambda each: parse_version(each[0])))


def save(rows):
    fields = (",\n   ".join(f'"{k}": {json.dumps(v)}' for k, v in row.items()) for row in rows)
    text = ",\n".join(f"  {{{each}}}" for each in fields).replace('}, {"link', '},\n     {"link')
    TABLE.write_text(f"[\n{text}\n]\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", nargs="*")
    parser.add_argument("--env", action="append", choices=RELEASES)
    options, rows = parser.parse_args(), json.loads(TABLE.read_text())
    for env in options.env or RELEASES:
        build(env)
        for row in (each for each in rows if each["call"] in (options.calls or [each["call"]])):
            command = [interpreter(env), WORKLOAD, row["call"]]
            answer = subprocess.run(command, capture_output=True, text=True, check=True).stdout
            answer = "".join(answer.splitlines()[-1:])  # the converter prints too
            print(env, row["call"], answer.strip() or "not measured", flush=True)
            if answer:
                enter(row, env, *json.loads(answer))
                save(rows)


if __name__ == "__main__":
    main()
