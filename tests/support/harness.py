"""Drives the real command on real programs."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import jsonschema

import tensormedic

PACKAGE = Path(tensormedic.__file__).parent
TESTS = Path(__file__).parents[1]
ROOT, PROGRAMS, LOGS = TESTS.parent, TESTS / "programs", TESTS / "logs"
COMMAND = [sys.executable, "-m", "tensormedic"]
SCHEMA = json.loads((PACKAGE / "report" / "schema.json").read_text())
_REPORT_VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)
MIB = 2**20
PATIENCE_S = 180
# The machine's own settings must not decide a test.
_INHERITED = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "CUDA_"))}
_INHERITED["SECONDS_TO_TRAIN"] = "9"
# An old interpreter finds the command beside it.
WITH_COMMAND = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    pid: int


class Tool:
    patience_s = PATIENCE_S

    def __init__(self, folder, python):
        self.folder = folder
        self.python = python
        self.command = COMMAND
        self.recording = None
        self.env = {}
        self._started = []

    def write(self, source, name="train.py"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        return path

    def copy(self, *programs):
        """Puts files, or those so named in tests/programs, in the folder. Returns the first."""
        copies = [Path(shutil.copy(PROGRAMS / each, self.folder)) for each in programs]
        return copies[0]

    def start(self, *arguments, env=None, prefix=(), **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*prefix, *self.command, *map(str, arguments)],
            cwd=self.folder,
            env={**_INHERITED, **self.env, **(env or {})},
            start_new_session=True,
            encoding="utf-8",
            errors="replace",
            **{**streams, **options},
        )
        self._started.append(process)
        return process

    def call(self, *arguments, stdin="", **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(stdin, timeout=self.patience_s)
        return Outcome(process.returncode, stdout, stderr, process.pid)

    def run_bare(self, source, env=None, prefix=()):
        """Without the command, and with the package importable as if it were installed."""
        process = subprocess.Popen(
            [*prefix, self.python, self.write(source)],
            cwd=self.folder,
            env={**_INHERITED, "PYTHONPATH": str(PACKAGE.parent), **self.env, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            encoding="utf-8",
        )
        self._started.append(process)
        stdout, stderr = process.communicate(timeout=self.patience_s)
        return Outcome(process.returncode, stdout, stderr, process.pid)

    def run_arguments(self, *program, flags=()):
        self.recording = self.folder / f"recording-{len(self._started)}"
        return ["run", "--output", self.recording, *flags, "--", self.python, *program]

    def run(self, *program, flags=(), **options):
        return self.call(*self.run_arguments(*program, flags=flags), **options)

    def report(self):
        return self._answer("report", self.recording)

    def doctor(self, *arguments, **options):
        return self._answer("doctor", "--python", self.python, *arguments, **options)

    def _answer(self, *arguments, **options):
        outcome = self.call(*arguments, "--json", **options)
        assert outcome.status == 0, outcome.stderr
        report = json.loads(outcome.stdout)
        _REPORT_VALIDATOR.validate(report)
        assert not [gap for gap in report["not_measured"] if "its rule met" in gap]
        return report

    def diagnose(self, source, status=0, **options):
        """`status` may be a set of those allowed."""
        outcome = self.run(self.write(source), **options)
        assert outcome.status in (status if isinstance(status, set) else {status}), outcome.stderr
        report = self.report()
        assert not [gap for gap in report["not_measured"] if "the probe met" in gap]
        return report

    def records(self, kind):
        lines = [
            line
            for path in self.recording.glob("*.jsonl")
            for line in path.read_text().splitlines(keepends=True)
            if line.endswith("\n")
        ]
        return [record for record in map(json.loads, lines) if record["kind"] == kind]

    def stop_all(self):
        for process in self._started:
            with contextlib.suppress(ProcessLookupError):  # its children may have outlived it
                os.killpg(process.pid, signal.SIGKILL)
            process.wait(PATIENCE_S)


def problems(report):
    return [finding for finding in report["findings"] if finding["severity"] == "problem"]


def finding_of(report, id):
    found = [finding for finding in report["findings"] if finding["id"] == id]
    assert len(found) == 1, report
    return found[0]


def only_problem(report, verdict="leak"):
    assert report["verdict"] == verdict, report
    assert len(problems(report)) == 1, report
    return problems(report)[0]


def assert_healthy(report):
    assert report["verdict"] == "healthy", report
    assert {finding["severity"] for finding in report["findings"]} <= {"normal"}, report


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


def assert_line_recorded(tool, holder, line):
    """A census has found the holder, and a line sample has seen that line add to it."""
    assert holder in {e["path"] for census in tool.records("census") for e in census["holders"]}
    lines = [each for window in tool.records("window") for each in window["lines"]]
    assert line in {each["place"][1] for each in lines if each["place"] and holder in each["adds"]}
