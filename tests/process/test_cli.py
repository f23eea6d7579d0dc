"""The ways to call the command, and what a wrong call is told."""

import json
import os
import subprocess
import sys

import pytest
from harness import PACKAGE


def assert_refused(outcome, *words):
    assert outcome.status == 2
    assert "Traceback" not in outcome.stderr
    assert all(word in outcome.stderr for word in words), outcome.stderr


@pytest.mark.parametrize("form", [["train.py"], ["-m", "train"], ["--", "train.py"]])
def test_a_script_or_module_runs_with_the_python_on_the_path(tool, form):
    tool.write("import os, sys; print(os.environ['CHOSEN'], sys.argv[1:])")
    tool.write(f'#!/bin/sh\nCHOSEN=yes exec {sys.executable} "$@"', "bin/python").chmod(0o755)
    env = {"PATH": f"{tool.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    outcome = tool.call("run", *form, "--output", "x", "--", "-h", env=env)
    assert outcome.stdout == "yes ['--output', 'x', '--', '-h']\n"
    (recording,) = (tool.folder / "tensormedic-runs").iterdir()
    assert recording.name.startswith("train-")
    assert recording.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], ["name a script"]),
        (["run", "-m"], ["-m needs"]),
        (["run", "missing.py"], ["no such script: missing.py"]),
        (["run", "--", sys.executable, "missing.py"], ["no such script: missing.py"]),
        (["run", "--", "/nowhere/python", "train.py"], ["/nowhere/python"]),
        (["run", "--", "./notes.txt"], ["not executable"]),
        (["run", "--", "./garbage"], ["cannot start ./garbage"]),
        (["run", "--output", "notes.txt", "--", "true"], ["is a file"]),
        (["run", "analysis.ipynb"], ["notebook"]),
        (["report", "missing"], ["does not exist"]),
        (["report", "notes.txt"], ["is a file"]),
        (["report", "."], ["not a recording"]),
        (["report", "\x1b[2J"], ["\\x1b[2J"]),
        (["demo", "nonsense"], ["detector"]),
    ],
)
def test_a_wrong_call_is_told_why_and_leaves_nothing(tool, arguments, words):
    tool.write("mine", "notes.txt")
    tool.write("\x00", "garbage").chmod(0o755)
    assert_refused(tool.call(*arguments), *words)
    assert {path.name for path in tool.folder.iterdir()} == {"notes.txt", "garbage"}
    assert (tool.folder / "notes.txt").read_text() == "mine"


def test_a_newer_format_asks_for_an_upgrade(tool):
    tool.write(json.dumps({"kind": "run", "format": 2}) + "\n", "newer/run.jsonl")
    assert_refused(tool.call("report", "newer"), "format 2", "upgrade")


@pytest.mark.oldest
@pytest.mark.matrix
def test_an_old_python_is_told_how_to_install_beside_it(python):
    env = {"PYTHONPATH": str(PACKAGE.parent)}
    done = subprocess.run(
        [python, "-m", "tensormedic", "--version"],
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    is_old = subprocess.call([python, "-c", "import sys; sys.exit(sys.version_info < (3, 10))"])
    assert done.returncode == (2 if is_old else 0)
    assert ("needs Python 3.10" in done.stderr) == bool(is_old)
