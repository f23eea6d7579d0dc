"""Sets up .venv on first use, then runs one job in it. Needs only Python 3.10 or later.

python3 dev.py demo [NAME]     diagnose a bundled leaking script on real TensorFlow
python3 dev.py test [ARGS]     run the tests; ARGS go to pytest
python3 dev.py lint            ruff, mypy and import-linter
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
LINTERS = [
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["mypy", "--platform", "win32"],
    ["mypy", "--platform", "darwin"],
    ["lint-imports"],
]


def install(extras: str) -> None:
    stamp = VENV / f"installed-{extras}"
    requirements = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == requirements:
        return
    print(f"Installing tensormedic[{extras}] into {VENV}; this takes a minute or two.", flush=True)
    if not (VENV / "pyvenv.cfg").exists():
        venv.create(VENV, with_pip=True)
    if call(["python", "-m", "pip", "install", "--quiet", "--editable", f".[{extras}]"]):
        sys.exit("dev.py: the install failed; pip's message above says why")
    stamp.write_bytes(requirements)


def call(command: "list[str]") -> int:
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    program = str(PROGRAMS / command[0])
    return subprocess.call([program, *command[1:]], cwd=ROOT, env={**os.environ, "PATH": path})


def main(job: str = "", *arguments: str) -> int:
    if job == "demo":
        install("tensorflow")
        return call(["tensormedic", "demo", *arguments])
    if job == "test":
        install("tensorflow,dev")
        return call(["pytest", "--numprocesses", "3", *arguments])
    if job == "lint":
        install("tensorflow,dev")
        return max([call(linter) for linter in LINTERS])
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("dev.py needs Python 3.10 or later")
    sys.exit(main(*sys.argv[1:]))
