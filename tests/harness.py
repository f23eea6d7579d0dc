"""Drives the real command on real programs."""

import contextlib
import functools
import json
import os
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
PROGRAMS = Path(__file__).parent / "programs"
COMMAND = [sys.executable, "-m", "tensormedic"]
SCHEMA = json.loads((PACKAGE / "report" / "schema.json").read_text())
MIB = 2**20
PATIENCE_S = 180


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str


class Tool:
    def __init__(self, folder, python):
        self.folder = folder
        self.python = python
        self.recording = None
        self._started = []

    def write(self, source, name="train.py"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        return path

    def start(self, *arguments, env=None, prefix=(), **options):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*prefix, *COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, "SECONDS_TO_TRAIN": "9", **(env or {})},
            start_new_session=True,
            encoding="utf-8",
            errors="replace",
            **{**streams, **options},
        )
        self._started.append(process)
        return process

    def call(self, *arguments, stdin="", **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(stdin, timeout=PATIENCE_S)
        return Outcome(process.returncode, stdout, stderr)

    def run_arguments(self, *program):
        self.recording = self.folder / f"recording-{len(self._started)}"
        return ["run", "--output", self.recording, "--", self.python, *program]

    def run(self, *program, **options):
        return self.call(*self.run_arguments(*program), **options)

    def report(self):
        outcome = self.call("report", self.recording, "--json")
        assert outcome.status == 0, outcome.stderr
        report = json.loads(outcome.stdout)
        jsonschema.validate(report, SCHEMA)
        return report

    def diagnose(self, source, **options):
        outcome = self.run(self.write(source), **options)
        assert outcome.status == 0, outcome.stderr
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
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def problems(report):
    return [finding for finding in report["findings"] if finding["severity"] == "problem"]


def only_problem(report):
    assert report["verdict"] == "leak", report
    assert len(problems(report)) == 1, report
    return problems(report)[0]


def assert_healthy(report):
    assert report["verdict"] == "healthy", report
    assert {finding["severity"] for finding in report["findings"]} <= {"normal"}, report


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return result


@functools.cache
def tensorflow_version(python):
    listing = subprocess.check_output([python, "-m", "pip", "list", "--format", "json"])
    versions = {
        package["name"].replace("_", "-"): package["version"] for package in json.loads(listing)
    }
    version = versions.get("tensorflow") or versions["tensorflow-cpu"]
    return tuple(map(int, version.split(".")[:2]))
