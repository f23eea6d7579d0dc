"""Sets up .venv on first use, then runs one job in it. Needs only Python 3.10 or later.

python3 dev.py demo [NAME]        diagnose a leak on real TensorFlow, and prove its patch
python3 dev.py test [ARGS]        run the tests; ARGS go to pytest
python3 dev.py lint               ruff, mypy and import-linter
python3 dev.py platforms [ARGS]   the long tests: every TensorFlow, the simulated driver, Wine,
                                  Chromium, and live runs of all that `test` replays
"""

import os
import shutil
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
PYTEST = ["pytest", "--numprocesses=logical", "--dist=worksteal"]
BUILD_ENVS = ["python", "scripts/build_envs.py"]
OLDEST = "tf13"  # TensorFlow 1.3 on Python 3.6
MATRIX = [OLDEST, "tf115", "tf23", "tf215", "tf222py313", "tf222system"]
# Without these, `platforms` would skip tests and still pass.
PLATFORM_PROGRAMS = ["cc", "chromium", "micromamba", "wine"]


def install(extras: str) -> None:
    stamp = VENV / f"installed-{extras}"
    requirements = (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == requirements:
        return
    print(f"Installing tensormedic[{extras}] into {VENV}; this takes a minute or two.", flush=True)
    if not (VENV / "pyvenv.cfg").exists():
        venv.create(VENV, with_pip=True)
    # Compiling all of TensorFlow would take longer than the rest of the install.
    pip = ["python", "-m", "pip", "install", "--quiet", "--no-compile"]
    if call([*pip, "--editable", f".[{extras}]"]):
        sys.exit("dev.py: the install failed; pip's message above says why")
    stamp.write_bytes(requirements)


def call(command: "list[str]") -> int:
    path = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    # Bytecode must be kept as it is made, or every import of TensorFlow would compile it again.
    env = {**os.environ, "PATH": path, "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.call([str(PROGRAMS / command[0]), *command[1:]], cwd=ROOT, env=env)


def test(*arguments: str) -> int:
    install("tensorflow,dev")
    if call([*BUILD_ENVS, OLDEST]):
        print("dev.py: so the tests on Python 3.6 will be skipped", file=sys.stderr)
    return call([*PYTEST, *arguments])


def platforms(*arguments: str) -> int:
    missing = [each for each in PLATFORM_PROGRAMS if shutil.which(each) is None]
    if missing:
        sys.exit(f"dev.py: install {', '.join(missing)} first")
    install("tensorflow,dev")
    selection = ["--live", "-m", "platforms", "--override-ini=testpaths=tests"]
    selection += [f"--env={name}" for name in MATRIX]
    return (
        call(BUILD_ENVS)
        or call(["python", "scripts/build_windows.py"])
        or call([*PYTEST, *selection, *arguments])
    )


def main(job: str = "", *arguments: str) -> int:
    if job == "demo":
        install("tensorflow")
        return call(["tensormedic", "demo", *arguments])
    if job == "test":
        return test(*arguments)
    if job == "platforms":
        return platforms(*arguments)
    if job == "lint":
        install("tensorflow,dev")
        return max([call(linter) for linter in LINTERS])
    print(__doc__, file=sys.stderr)
    return 2


if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("dev.py needs Python 3.10 or later")
    sys.exit(main(*sys.argv[1:]))
