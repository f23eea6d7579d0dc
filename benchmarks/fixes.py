"""Counts the programs that leak or do not fit for which `fix --prove --unsafe` proves a patch.

.venv/bin/python benchmarks/fixes.py [--jobs N] [--keep DIR] [--corpus DIR]... [NAME...]

Each patch that is offered first must also be taken by `git apply`, and compile on the program's own
Python. A healthy program must get none.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from accuracy import CORPUS, REPORTED, TENSORMEDIC, build, interpreter

CORPORA = [CORPUS, REPORTED, CORPUS.with_name("peaks"), *sorted(CORPUS.parent.glob("styles/*"))]
COMPILE = "import sys; [compile(open(f, 'rb').read(), f, 'exec') for f in sys.argv[1:]]"


def ask(home, *arguments):
    done = subprocess.run(
        [*TENSORMEDIC, *arguments, "--json"], cwd=home, capture_output=True, check=True
    )
    return json.loads(done.stdout)


def record(corpus, case, parent):
    """Returns the folder in which the program ran. One that is there already is used again."""
    home = parent / corpus.name / case["file"].removesuffix(".py").replace("/", "_")
    if not (home / "recording").exists():
        home.mkdir(parents=True, exist_ok=True)
        cap = ["--max-ram", case["max_ram"]] if "max_ram" in case else []
        program = [interpreter(case["env"]), corpus / case["file"]]
        run = [*TENSORMEDIC, "run", "--output", "recording", *cap, "--", *program]
        subprocess.run(run, cwd=home, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return home


def patched_copy(home, flags, folder):
    """Applies the printed diff to a copy of the program's folder, and returns that copy's files."""
    source = Path(ask(home, "fix", "recording", *flags)["directory"])
    shutil.copytree(source, folder, dirs_exist_ok=True)
    diff = subprocess.run(
        [*TENSORMEDIC, "fix", "recording", *flags], cwd=home, capture_output=True, check=True
    )
    subprocess.run(["git", "apply"], input=diff.stdout, cwd=folder, capture_output=True, check=True)
    names = (
        each[6:] for each in diff.stdout.decode("latin-1").split("\n") if each.startswith("+++ b/")
    )
    return [folder / each.rstrip("\t") for each in names]


def try_case(corpus, case, parent):
    """Returns the cause, the outcome, and the outcome of each attempt."""
    home = record(corpus, case, parent)
    is_healthy = case.get("verdict") == "healthy"
    cause = (
        "healthy" if is_healthy else case["findings"][0]["cause"] if "findings" in case else "peak"
    )
    if not ask(home, "fix", "recording", "--unsafe")["diff"]:
        return cause, "no patch", []
    with tempfile.TemporaryDirectory() as copy:
        files = patched_copy(home, ["--unsafe"], Path(copy))
        subprocess.run([interpreter(case["env"]), "-c", COMPILE, *files], check=True)
    answer = ask(home, "fix", "recording", "--unsafe", "--prove")
    (home / "proof.json").write_text(json.dumps(answer, indent=2))
    outcome = (
        f"proven, {'safe' if answer['safe'] else 'unsafe'}" if answer["proven"] else "not proven"
    )
    return cause, outcome, [each["outcome"] for each in answer["attempts"]]


def chosen_cases(about):
    parser = argparse.ArgumentParser(description=about.splitlines()[0])
    parser.add_argument("names", nargs="*", help="only files whose name contains one of these")
    parser.add_argument("--jobs", type=int, default=1, help="programs to run at once")
    parser.add_argument("--keep", type=Path, help="a folder for the recordings, to be used again")
    parser.add_argument("--corpus", type=Path, action="append", help="a folder with a cases.json")
    parser.add_argument("--healthy", action="store_true", help="run the healthy programs too")
    options = parser.parse_args()
    cases = [
        (corpus.resolve(), case)
        for corpus in options.corpus or CORPORA
        for case in json.loads((corpus / "cases.json").read_text())
        if any(name in case["file"] for name in options.names or [""])
        if options.healthy or case.get("verdict") != "healthy"
    ]
    for name in sorted({case["env"] for _, case in cases}):
        build(name)
    return options, cases


def main():
    options, cases = chosen_cases(__doc__)
    counts = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        parent = (options.keep or Path(scratch)).resolve()
        results = pool.map(lambda each: try_case(*each, parent), cases)
        for (_, case), (cause, outcome, attempts) in zip(cases, results, strict=True):
            counts.setdefault(cause, Counter()).update(
                [outcome] + ["crashed"] * ("crashed" in attempts)
            )
            print(f"{case['file']}: {outcome} {attempts or ''}", flush=True)
    for cause, outcomes in sorted(counts.items()):
        print(f"{cause}: {dict(outcomes)}")
    return any(each != "no patch" for each in counts.get("healthy", ()))


if __name__ == "__main__":
    sys.exit(main())
