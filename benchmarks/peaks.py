"""Runs each program of peaks/ with its cap and without, and marks the reports against cases.json.

.venv/bin/python benchmarks/peaks.py [--keep DIR] [NAME...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))
from build_envs import build, interpreter

CORPUS = Path(__file__).resolve().parent / "peaks"
TENSORMEDIC = [sys.executable, "-m", "tensormedic"]
_UNNAMED = ("rest", "line")
_COVERED_SHARE = 0.85


def diagnose(case, flags, folder):
    program = [interpreter(case["env"]), CORPUS / case["file"]]
    if not folder.exists():
        run = [*TENSORMEDIC, "run", "--output", folder, *flags, "--", *program]
        subprocess.run(run, stdin=subprocess.DEVNULL, capture_output=True, check=not flags)
    return json.loads(subprocess.check_output([*TENSORMEDIC, "report", folder, "--json"]))


def mark(case, report, is_capped):
    peak = next(each for each in report["findings"] if each["id"] == "peak-memory")
    first = report["findings"][0] if is_capped else peak
    location = first["location"] or {"file": "", "line": 0}
    is_right = report["verdict"] == "out-of-memory" if is_capped else report["verdict"] != "leak"
    marks = [
        ("verdict", is_right and "--restart" not in json.dumps(report["findings"])),
        ("line", location["file"].endswith(case["file"]) and location["line"] in case["lines"]),
    ]
    named = sum(e["bytes"] for e in peak["facts"]["parts"] if e["kind"] not in _UNNAMED)
    is_covered = named >= _COVERED_SHARE * peak["facts"]["peak_bytes"]
    return marks + [("parts", is_covered)] * case.get("numpy", False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="only files whose name contains one of these")
    parser.add_argument("--keep", type=Path, help="keep the recordings here, and use them again")
    options = parser.parse_args()
    cases = json.loads((CORPUS / "cases.json").read_text())
    asked, right = Counter(), Counter()
    for case in (c for c in cases if any(name in c["file"] for name in options.names or [""])):
        build(case["env"])
        for how, flags in (("capped", ["--max-ram", case["max_ram"]]), ("free", [])):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(options.keep or scratch) / f"{Path(case['file']).stem}-{how}"
                marks = mark(case, diagnose(case, flags, folder), bool(flags))
            asked.update(f"{how} {name}" for name, _ in marks)
            right.update(f"{how} {name}" for name, is_right in marks if is_right)
            wrong = [name for name, is_right in marks if not is_right]
            print(case["file"], how, f"WRONG: {', '.join(wrong)}" if wrong else "ok", flush=True)
    print(", ".join(f"{name} {right[name]}/{count}" for name, count in asked.items()))
    return right != asked


if __name__ == "__main__":
    sys.exit(main())
