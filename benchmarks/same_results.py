"""Runs each program that has a safe patch before and after it, seeded, and compares what it prints.

.venv/bin/python benchmarks/same_results.py --keep DIR [--jobs N] [--corpus DIR]... [NAME...]

DIR has the recordings that `fixes.py --keep DIR` made. The program's own clock ticks by a fixed
amount at each reading, so both runs take the same steps.
"""

import re
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fixes import chosen_cases, interpreter, record

from tensormedic.analysis.patches.choice import candidates
from tensormedic.analysis.run.diagnose import diagnose
from tensormedic.recording.reader import read

SEEDED = Path(__file__).with_name("workloads") / "seeded.py"
# Times, and the count of steps, which a generator does not tell Keras ahead.
NOT_RESULTS = re.compile(
    r"[\d.]+ ?[mu]?s(?:/step|/epoch|/sample| each)?\b|^ *\d+/(?:\d+|Unknown)", re.M
)
NUMBER = re.compile(r"-?\d+\.\d+(?:e[-+]\d+)?")
ROUNDING = 1e-3


def printed(corpus, case, texts):
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(corpus, Path(folder) / "copy"))
        for path, text in texts.items():
            (copy / Path(path).relative_to(corpus)).write_text(text, "utf-8")
        command = [interpreter(case["env"]), SEEDED, copy / case["file"]]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return None if done.returncode else NOT_RESULTS.sub("", done.stdout)


def is_rounding(one, other):
    pairs = zip(*(map(float, NUMBER.findall(each)) for each in (one, other)), strict=True)
    is_alike = NUMBER.sub("", one) == NUMBER.sub("", other)
    return is_alike and all(abs(a - b) <= ROUNDING * max(1, abs(a)) for a, b in pairs)


def compare(corpus, case, parent):
    recording = read(str(record(corpus, case, parent) / "recording"))
    # The patch is to be judged for a program that sets a seed, as this one now will.
    script = str(corpus / case["file"])
    recording.sources[script] = recording.sources[script] + "\nif False: set_random_seed(0)\n"
    found = candidates(diagnose([recording]), recording.sources, allow_unsafe=False)
    if not found:
        return "no safe patch"
    before, after = (printed(corpus, case, texts) for texts in ({}, found[0].texts))
    if before is None or after is None:
        return "fails when seeded" if before is None else "CRASHED"
    if before == after:
        return "same" if re.search(r"\d", before) else "runs, and prints no result"
    if is_rounding(before, after):
        return "same but for rounding"
    is_steady = all(printed(corpus, case, {}) == before for _ in range(3))
    return "DIFFERENT" if is_steady else "differs from run to run"


def main():
    options, cases = chosen_cases(__doc__)
    counts = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda each: compare(*each, options.keep.resolve()), cases)
        for (_, case), outcome in zip(cases, results, strict=True):
            counts[outcome] += 1
            print(f"{case['file']}: {outcome}", flush=True)
    print(dict(counts))
    return bool(counts["DIFFERENT"] or counts["CRASHED"])


if __name__ == "__main__":
    raise SystemExit(main())
