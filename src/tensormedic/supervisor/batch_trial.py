"""Runs one trial of `tensormedic batch`: a fresh, capped job that is killed after a few steps."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

from tensormedic.host import processes
from tensormedic.recording.model import Recording
from tensormedic.runtime.shared import stopping, trials
from tensormedic.runtime.store import redact, writer
from tensormedic.supervisor.launch import Launcher, Settings
from tensormedic.supervisor.shm_meter import ShmMeter
from tensormedic.supervisor.tree_meter import TreeMeter
from tensormedic.supervisor.watch import Watch
from tensormedic.supervisor.watchdog import Cap, kill


@dataclass(frozen=True)
class Outcome:
    recording: Recording
    result: dict[str, Any] | None  # what the trial told as it ended; None if it did not get there
    has_trained: bool
    training_bytes: int  # the most RAM from the first step on
    first_step_bytes: int  # as that step began


class _Referee:
    """Stands where the watchdog does. It never asks, since a script that is asked to stop saves."""

    def __init__(self, cap_bytes: int, run: writer.RunWriter, meter: TreeMeter) -> None:
        self.cap, self.used_bytes = Cap(cap_bytes, 0.0), 0
        self.result: dict[str, Any] | None = None
        self.first_step_bytes = self.training_bytes = 0
        self._writer, self._meter = run, meter
        self._mailbox = stopping.Mailbox(run.folder)
        self._is_over = False

    def check(self, members: list[psutil.Process], latest: Callable[[], Recording]) -> None:
        if self._is_over:
            return
        ended, began = self._mailbox.read(trials.ENDED), self._mailbox.read(trials.BEGAN)
        self.used_bytes = most = self._meter.bytes(members, 0, self.cap.bytes)
        if began:
            pid, is_counted_anew = map(int, began.split())
            trainer = next((processes.memory(e) for e in members if e.pid == pid), None)
            most += trainer.below_high_bytes if trainer and is_counted_anew else 0
            self.first_step_bytes = self.first_step_bytes or self.used_bytes
            self.training_bytes = max(self.training_bytes, most)
        if most > self.cap.bytes:
            self._writer.add("stop", bytes=most, cap=self.cap.bytes)
        elif ended:
            self.result = json.loads(ended)
        if ended or most > self.cap.bytes:
            self._is_over = True
            kill(members)

    def finish(self, members: list[psutil.Process]) -> None:
        kill(members)


def run(command: list[str], folder: str, settings: Settings, cap_bytes: int) -> Outcome:
    writer.claim(folder)
    run_writer = writer.RunWriter(folder)
    run_writer.begin(command=redact.command(command))
    launcher = Launcher(command, folder, settings)
    shm = ShmMeter(launcher.program.pid, launcher.older_shm)
    watch = Watch(run_writer, lambda recording: None, shm)
    referee = _Referee(cap_bytes, run_writer, TreeMeter(shm))
    watch.follow(launcher.program, referee)
    recording = watch.end(launcher.wait())
    if launcher.program.was_signalled:
        raise KeyboardInterrupt
    has_trained = os.path.exists(os.path.join(folder, trials.BEGAN))
    sizes = referee.training_bytes, referee.first_step_bytes
    return Outcome(recording, referee.result, has_trained, *sizes)
