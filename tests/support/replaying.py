"""Stands in for a run with its saved recording, so that a verdict never depends on the load."""

import contextlib
import hashlib
import io
import itertools
import json
import os
from dataclasses import asdict
from unittest import mock

import saved_runs
from harness import Outcome, Tool

from tensormedic.cli import dispatch


class InProcessTool(Tool):
    """Calls the command in the test's own process. It is for the commands that only read."""

    def call(self, *arguments, stdin="", env=None):
        if env:
            return super().call(*arguments, stdin=stdin, env=env)
        stdout, stderr = io.StringIO(), io.StringIO()
        with (
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            mock.patch.dict(os.environ, FORCE_COLOR="", TTY_COMPATIBLE="0"),
        ):
            status = dispatch(list(map(str, arguments)))
        return Outcome(status, stdout.getvalue(), stderr.getvalue(), os.getpid())


class ReplayTool(InProcessTool):
    """Its runs come from the saved ones in `store`. If `is_live`, it first makes them there."""

    def __init__(self, folder, python, store, is_live):
        super().__init__(folder, python)
        self._store = store
        self._live = Tool(folder, python) if is_live else None
        self._numbers = itertools.count()

    def replay(self, make_run, *inputs):
        """Returns what `make_run` returned, and points `recording` at the one that it left.

        `make_run` gets a real Tool, and returns what JSON can hold. A saved run is refused if it
        was made from other scripts, variables or `inputs`.
        """
        recording = self._store / str(next(self._numbers))
        notes, made_from = recording.with_suffix(".json"), self._fingerprint(inputs)
        if self._live:
            self._live.env, self._live.recording = self.env, None
            text = json.dumps({"made_from": made_from, "result": make_run(self._live)})
            notes.write_text(saved_runs.anonymous(text, self.folder))
            if self._live.recording:
                saved_runs.copy_recording(self._live.recording, recording, self.folder)
        assert notes.exists(), "this run was never saved; run the test with --record"
        saved = json.loads(notes.read_text())
        assert saved["made_from"] == made_from, "the program changed; run the test with --record"
        self.recording = recording if recording.exists() else self.recording
        return saved["result"]

    def _fingerprint(self, inputs):
        scripts = {path.name: path.read_text("utf-8") for path in self.folder.rglob("*.py")}
        text = json.dumps([scripts, self.env, inputs], default=str, sort_keys=True)
        return hashlib.sha256(saved_runs.anonymous(text, self.folder).encode()).hexdigest()

    def run(self, *program, flags=(), env=None, prefix=()):
        def make_run(live):
            return asdict(live.run(*program, flags=flags, env=env, prefix=prefix))

        self.outcome = Outcome(**self.replay(make_run, program, flags, env))
        return self.outcome

    def stop_all(self):
        super().stop_all()
        if self._live:
            self._live.stop_all()
